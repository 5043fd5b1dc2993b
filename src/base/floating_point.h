#pragma once

#include <cfenv>

namespace clutch {

/// Gives this thread the default floating-point modes while it lives: rounding to nearest, with
/// denormals and no traps. It is for arithmetic whose result the user sees, on a thread whose modes
/// are the application's. Those modes and their flags come back afterwards.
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
