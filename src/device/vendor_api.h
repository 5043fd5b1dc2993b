#pragma once

#include "base/error.h"
#include "base/shared_library.h"

namespace clutch {

/// A function of a GPU vendor's library.
template <class Pointer>
struct Entry {
  Pointer call = nullptr;
  const char* symbol = nullptr;
};

/// The base of a GPU vendor's library, opened at run time, with an Entry for each function. It is
/// never changed or destroyed; any thread may call it.
class VendorApi {
 public:
  /// HIP took CUDA's numbers for these results.
  static constexpr int success = 0;
  static constexpr int out_of_memory = 2;
  static constexpr int not_ready = 600;

  /// Calls a function, and throws an Error unless it succeeds.
  template <class Pointer, class... Args>
  void check(const Entry<Pointer>& entry, Args... arguments) const {
    const int result = entry.call(arguments...);
    if (result != success) [[unlikely]] {
      raise(entry.symbol, result);
    }
  }

  [[noreturn]] void raise(const char* symbol, int result) const {
    fail(result == out_of_memory ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES,
         "{} gave {} ({})", symbol, name_of(result), result);
  }

  /// The error code for a module that fails to load. A full device, or an earlier kernel's fault,
  /// is not a build failure.
  static cl_int code_of_load(int result) {
    const bool is_fault = result >= 700 && result <= 719;
    return result == out_of_memory || is_fault ? CL_OUT_OF_RESOURCES : CL_BUILD_PROGRAM_FAILURE;
  }

  virtual const char* name_of(int result) const = 0;

 protected:
  ~VendorApi() = default;

  /// Finds a function, or throws. `needed` names the oldest library that has it, for the message.
  template <class Pointer>
  static void resolve(const SharedLibrary& library, const char* symbol, Entry<Pointer>& entry,
                      const char* needed) {
    entry = {library.find<Pointer>(symbol), symbol};
    require(entry.call != nullptr, CL_DEVICE_NOT_FOUND,
            "the library lacks {}; Clutch needs {} or later", symbol, needed);
  }
};

}  // namespace clutch
