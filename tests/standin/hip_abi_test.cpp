// Holds Clutch's own declarations of HIP to AMD's headers, of whichever version is installed.

#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "device/hip/hip_abi.h"
#include "device/vendor_api.h"
#include "support/catch.h"

namespace clutch::hip {
namespace {

template <class T>
std::intptr_t number(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::intptr_t>(value);
  } else {
    return static_cast<std::intptr_t>(value);
  }
}

/// The bytes of a value, or of the number or pointer that a pointer's callee reads or writes.
template <class T>
constexpr std::size_t width() {
  using Pointee = std::remove_pointer_t<T>;
  if constexpr (std::is_scalar_v<Pointee>) return sizeof(Pointee[1]);
  return 0;
}

template <class Ours, class Theirs>
constexpr bool passed_alike =
    std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> && width<Ours>() == width<Theirs>();

template <class... Ours, class... Theirs>
constexpr bool called_alike(int (*)(Ours...), hipError_t (*)(Theirs...)) {
  return (passed_alike<Ours, Theirs> && ...);
}

TEST_CASE("Our HIP constants are AMD's") {
#define CLUTCH_COMPARE(name, their_name, value) CHECK(Abi::name == number(their_name));
  CLUTCH_HIP_CONSTANTS(CLUTCH_COMPARE)
#undef CLUTCH_COMPARE
  CHECK(VendorApi::success == number(hipSuccess));
  CHECK(VendorApi::out_of_memory == number(hipErrorOutOfMemory));
  CHECK(VendorApi::not_ready == number(hipErrorNotReady));
}

struct Declarations : Abi {};

TEST_CASE_METHOD(Declarations, "Our HIP functions take what AMD's take") {
// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` brings its own.
#define CLUTCH_COMPARE(name, symbol, parameters) \
  STATIC_REQUIRE(called_alike(std::add_pointer_t<int parameters>{}, &(symbol)));
  // NOLINTEND(bugprone-macro-parentheses)
  CLUTCH_HIP_FUNCTIONS(CLUTCH_COMPARE)
#undef CLUTCH_COMPARE
}

TEST_CASE("Our HIP structures are laid out as AMD's") {
  const PropertiesLayout layout =
      HIP_VERSION_MAJOR < 6 ? properties_of_hip5 : properties_since_hip6;
  CHECK(layout.size == sizeof(hipDeviceProp_t));
  CHECK(layout.gfx_name_offset == offsetof(hipDeviceProp_t, gcnArchName));
  CHECK(sizeof(Abi::Uuid) == sizeof(hipUUID));
  CHECK(sizeof(Abi::KernelNode) == sizeof(hipKernelNodeParams));
  CHECK(offsetof(Abi::KernelNode, block) == offsetof(hipKernelNodeParams, blockDim));
  CHECK(offsetof(Abi::KernelNode, extra) == offsetof(hipKernelNodeParams, extra));
  CHECK(offsetof(Abi::KernelNode, function) == offsetof(hipKernelNodeParams, func));
  CHECK(offsetof(Abi::KernelNode, grid) == offsetof(hipKernelNodeParams, gridDim));
  CHECK(offsetof(Abi::KernelNode, shared_size) == offsetof(hipKernelNodeParams, sharedMemBytes));
}

}  // namespace
}  // namespace clutch::hip
