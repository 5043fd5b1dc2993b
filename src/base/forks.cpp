#include "base/forks.h"

#include <pthread.h>

#include "base/error.h"

namespace clutch {
namespace {

/// This needs no lock, because it is written only while the child has one thread.
bool forked = false;

}  // namespace

void disown_later_forks() {
  static const int error = pthread_atfork(nullptr, nullptr, [] { forked = true; });
  require(error == 0, CL_OUT_OF_HOST_MEMORY, "cannot watch for forks");
}

void require_not_forked() {
  require(!forked, CL_OUT_OF_RESOURCES,
          "this process was forked from one that had used OpenCL; fork earlier, or exec");
}

}  // namespace clutch
