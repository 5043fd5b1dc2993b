#pragma once

#include <CL/cl.h>

#include <initializer_list>
#include <string>
#include <type_traits>

#include "base/error.h"
#include "base/shared_library.h"

namespace clutch::gl {

/// Opens the first of these libraries that is there.
inline SharedLibrary open_window_library(std::initializer_list<const char*> names) {
  std::string reason;
  for (const char* name : names) {
    try {
      return SharedLibrary(name);
    } catch (const Error& error) {
      reason = error.what();
    }
  }
  fail(CL_INVALID_OPERATION, "the window system's library cannot be opened: {}", reason);
}

template <class Signature>
Signature* require_function(const SharedLibrary& library, const char* name) {
  auto* function = library.find<Signature*>(name);
  require(function != nullptr, CL_INVALID_OPERATION, "the window system has no {}", name);
  return function;
}

/// Declares a member that points to a function of the library. `library` must be a member that is
/// declared earlier.
#define CLUTCH_WINDOW_FUNCTION(library, name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = require_function<__VA_ARGS__>(library, #name)

}  // namespace clutch::gl
