#pragma once

#include <cstdint>
#include <string>

#include "base/shared_library.h"
#include "standin/control.h"
#include "support/fixture.h"

/// These tests run once on each stand-in, which the environment puts on the library path. A case
/// tagged [gpu] is for all of them; one tagged [cuda] or [hip] is for that back end.
namespace clutch::test {

/// Whether this run's stand-in is CUDA's.
bool on_cuda();
const SharedLibrary& standin_library();
standin::Control& driver();

/// How far one of the stand-in's counts has risen since this was made.
class Counter {
 public:
  explicit Counter(const char* what) : what_(what), start_(driver().count(what)) {}
  std::uint64_t operator()() const { return driver().count(what_) - start_; }

 private:
  const char* what_;
  std::uint64_t start_;
};

}  // namespace clutch::test
