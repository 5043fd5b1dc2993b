#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/reserve.h"

namespace clutch {

/// The base of whatever Ref can own. Any thread may drop the last reference.
class RefCounted {
 public:
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;

  /// Whether the caller's reference is the only one.
  bool unshared() const { return references_.load(std::memory_order_acquire) == 1; }

 protected:
  RefCounted() = default;
  virtual ~RefCounted() = default;

  void add_reference() const { references_.fetch_add(1, std::memory_order_relaxed); }
  void drop_reference() const {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy();
  }

 private:
  /// A destructor cannot report a failure, so its allocations may use the reserve.
  void destroy() const {
    const MustNotFail must_not_fail;
    delete this;
  }

  template <class T>
  friend class Ref;

  mutable std::atomic<std::uint32_t> references_{0};
};

/// A shared owner of a RefCounted. The count is in the object, so a plain reference to a live
/// object converts to another owner.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}
  Ref(T& object) : Ref(&object) {}
  explicit Ref(T* object) : object_(object) {
    if (object_) static_cast<const RefCounted*>(object_)->add_reference();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <class Derived>
  Ref(Ref<Derived> other) : object_(std::exchange(other.object_, nullptr)) {}
  ~Ref() {
    if (object_) static_cast<const RefCounted*>(object_)->drop_reference();
  }

  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  /// Returns a new owner, or null if the object's last owner has already let it go. The caller must
  /// keep the object's destructor from finishing meanwhile.
  static Ref if_alive(T& object) {
    std::atomic<std::uint32_t>& references = static_cast<const RefCounted&>(object).references_;
    std::uint32_t count = references.load(std::memory_order_relaxed);
    while (count != 0 && !references.compare_exchange_weak(count, count + 1)) {
    }
    Ref owner;
    if (count != 0) owner.object_ = &object;
    return owner;
  }

  /// Returns the first owner of an object that was just created, without an atomic addition.
  static Ref first_owner(T* object) {
    std::atomic<std::uint32_t>& references = static_cast<const RefCounted*>(object)->references_;
    if (references.load(std::memory_order_relaxed) != 0) return Ref(object);
    references.store(1, std::memory_order_relaxed);
    Ref owner;
    owner.object_ = object;
    return owner;
  }

  /// Returns the object without dropping the reference. The caller must see that it is dropped
  /// later.
  T* give_up() && { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }
  bool operator==(const Ref&) const = default;

 private:
  template <class Other>
  friend class Ref;

  T* object_ = nullptr;
};

template <class T, class... Args>
Ref<T> make_ref(Args&&... arguments) {
  return Ref<T>::first_owner(new T(std::forward<Args>(arguments)...));
}

}  // namespace clutch
