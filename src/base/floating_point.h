#pragma once

#include <cfenv>

namespace clutch {

/// Gives this thread the default floating-point modes for a scope: rounding to nearest, with
/// denormals and no traps. Use it for arithmetic whose result the user sees, on a thread whose
/// modes the application may have changed. The destructor restores the previous modes and flags.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&previous_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPoint() { std::fesetenv(&previous_); }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;

 private:
  std::fenv_t previous_{};
};

}  // namespace clutch
