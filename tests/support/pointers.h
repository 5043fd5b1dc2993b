#pragma once

#include <CL/cl_clutch_native.h>

#include <array>
#include <cstdint>
#include <memory>

#include "support/commands.h"

/// What the tests of SVM, USM and cl_clutch_native share.
namespace clutch::test {

/// An extension's function, as applications get it: `LOOK_UP(clMemFreeINTEL)(context, pointer)`.
#define LOOK_UP(name) \
  reinterpret_cast<name##_fn>(clGetExtensionFunctionAddressForPlatform(clutch_platform(), #name))

enum class Memory : std::uint8_t { coarse_svm, fine_svm, host, device, shared };
inline constexpr std::array usm_kinds{Memory::host, Memory::device, Memory::shared};
inline constexpr std::array pointer_kinds{Memory::coarse_svm, Memory::fine_svm, Memory::host,
                                          Memory::device, Memory::shared};

inline bool is_svm(Memory kind) { return kind == Memory::coarse_svm || kind == Memory::fine_svm; }

/// An allocation, which its last owner frees.
using Pointer = std::shared_ptr<std::uint8_t>;

/// Device and shared allocations are the first device's. Fine-grained SVM is coarse where that
/// device has none.
Pointer allocate(const Fixture& fixture, Memory kind, std::size_t size);
Pointer allocate(const Fixture& fixture, Memory kind, const Bytes& contents);

/// Blocking.
Bytes contents_of(cl_command_queue queue, const void* pointer, std::size_t size);

/// A kernel argument that is set by its address.
struct At {
  const void* pointer;
};

inline void set_argument(cl_kernel kernel, cl_uint index, At at) {
  ok(LOOK_UP(clSetKernelArgMemPointerINTEL)(kernel, index, at.pointer));
}

/// Whether one allocation can serve both devices: it cannot serve two vendors' GPUs.
bool share_pointers(cl_device_id one, cl_device_id other);

inline cl_memory_account_clutch account_of(cl_device_id device, cl_device_info kind) {
  return info<cl_memory_account_clutch>(clGetDeviceInfo, device, kind);
}

/// What has been copied into every kind of every device's memory.
std::uint64_t bytes_copied();

/// Holds back the commands that wait for it until it is opened or destroyed.
class Gate {
 public:
  explicit Gate(cl_context context) : event_(create(clCreateUserEvent, context)) {}
  ~Gate() { clSetUserEventStatus(event_, CL_COMPLETE); }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  const cl_event* address() const { return event_.address(); }
  void open() const { ok(clSetUserEventStatus(event_, CL_COMPLETE)); }

 private:
  Event event_;
};

}  // namespace clutch::test
