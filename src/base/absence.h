#pragma once

#include "base/error.h"

namespace clutch {

/// An error that only answers "no" to a program that asks what exists, such as a device of some
/// type or another vendor's query. The call returns an error code, but nothing is wrong, so the log
/// shows it only from the level `info`.
class Absence : public Error {
 public:
  using Error::Error;
};

}  // namespace clutch
