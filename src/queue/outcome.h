#pragma once

#include <CL/cl.h>

#include "mem/failure.h"

namespace clutch {

constexpr cl_int dependency_failed = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

/// How a command ends. A failure is often known before the command's turn has come.
struct Outcome {
  bool failed() const { return code != CL_COMPLETE; }
  /// The outcome of a command that depends on this failed one.
  Outcome passed_on() const { return {dependency_failed, cause}; }

  cl_int code = CL_COMPLETE;
  /// The failed command that this outcome goes back to. Null after success, or if the failure came
  /// from a user event.
  Ref<Failure> cause;
};

}  // namespace clutch
