#include "gl/functions.h"

#include "base/error.h"

namespace clutch::gl {

Enum Api::take_error() const {
  // OpenGL keeps a flag for each kind of error. The loop is bounded, because a lost context may
  // report an error for ever.
  constexpr int kinds = 8;
  const Enum first = GetError();
  Enum next = first;
  for (int count = 1; next != 0 && count < kinds; ++count) next = GetError();
  return first;
}

void Api::check(const char* activity) const {
  const Enum error = take_error();
  require(error == 0, CL_OUT_OF_RESOURCES, "OpenGL gave the error {:#06x} for {}", error, activity);
}

}  // namespace clutch::gl
