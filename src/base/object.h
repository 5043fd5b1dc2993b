#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "base/ref.h"

namespace clutch {

/// Identifies an object's type. The values are unlikely to occur in memory by chance, so a bad
/// handle is seldom mistaken for an object.
enum class ObjectKind : std::uint32_t {
  destroyed = 0,
  platform = 0xC1C7'0001,
  device,
  context,
  queue,
  memory,
  program,
  kernel,
  event,
  sampler,
  command_buffer,
  image,
  mutable_command,
  semaphore,
};

/// What an OpenCL handle points at. The loader requires the dispatch table to come first. The ICD
/// sets that field when it hands the object out.
struct Handle {
  std::atomic<const void*> dispatch = nullptr;
  std::atomic<ObjectKind> kind;
};

/// Something that the application can hold. A subclass names its kind in `object_kind`.
///
/// The application's references are counted apart from Clutch's own, so that it reads the count
/// that it expects, and cannot release a reference that is not its own.
class Object : public RefCounted, public Handle {
 public:
  void retain_for_application() {
    add_reference();
    count_for_application();
  }
  /// Counts a reference as the application's. The reference must come from Ref::give_up().
  void count_for_application() { application_references_.fetch_add(1, std::memory_order_relaxed); }

  /// Returns false, and does nothing, if the application holds no reference.
  bool release_for_application() {
    std::uint32_t count = application_references();
    do {
      if (count == 0) return false;
    } while (!application_references_.compare_exchange_weak(count, count - 1));
    drop_reference();
    return true;
  }

  std::uint32_t application_references() const { return application_references_.load(); }

 protected:
  explicit Object(ObjectKind own_kind);
  ~Object() override;

 private:
  std::atomic<std::uint32_t> application_references_{0};
};

/// The objects that the application holds, oldest first. They are tracked only if CLUTCH_LOG asks
/// for the memory report.
std::vector<Ref<Object>> held_objects();

}  // namespace clutch
