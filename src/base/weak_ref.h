#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "base/ref.h"

namespace clutch {

/// Names a RefCounted without keeping it alive. Any thread may use one, even while another drops
/// the object's last reference.
template <class T>
class WeakRef {
  struct Link {
    explicit Link(T& target) : object(&target) {}

    /// Holding this keeps the object's destructor from finishing.
    std::mutex mutex;
    std::atomic<T*> object;
  };

 public:
  /// A member of the object, from which its weak references are made.
  class Anchor {
   public:
    explicit Anchor(T& object) : link_(std::make_shared<Link>(object)) {}
    Anchor(const Anchor&) = delete;
    Anchor& operator=(const Anchor&) = delete;
    ~Anchor() {
      const std::lock_guard lock(link_->mutex);
      link_->object = nullptr;
    }

   private:
    friend WeakRef;
    std::shared_ptr<Link> link_;
  };

  WeakRef() = default;
  WeakRef(const Anchor& anchor) : link_(anchor.link_) {}

  /// Whether the reference was made from an object, even one that has since been destroyed.
  bool is_set() const { return link_ != nullptr; }
  /// Null once the anchor is destroyed. Use the pointer only for comparing, as the object may be
  /// dying.
  const T* peek() const { return link_ ? link_->object.load() : nullptr; }

  /// Returns an owner of the object, or null once the object's last owner has let it go.
  Ref<T> lock() const {
    if (!link_) return nullptr;
    const std::lock_guard lock(link_->mutex);
    T* object = link_->object;
    return object ? Ref<T>::if_alive(*object) : nullptr;
  }

 private:
  std::shared_ptr<Link> link_;
};

}  // namespace clutch
