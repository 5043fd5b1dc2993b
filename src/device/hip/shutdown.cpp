#include "device/hip/shutdown.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "base/error.h"

namespace clutch::hip {
namespace {

/// The exit waits only this long for calls to HIP, as one may be waiting for a kernel
/// that never ends.
constexpr int patience_milliseconds = 2000;

std::atomic<bool> exiting = false;
std::atomic<unsigned> calls = 0;

}  // namespace

void BeforeShutdown::watch_for_exit() {
  static const pid_t owner = getpid();
  std::atexit([] {
    exiting = true;
    // A forked child has none of the threads that were counted.
    if (getpid() != owner) return;
    for (int waited = 0; calls > 0 && waited < patience_milliseconds; ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
}

BeforeShutdown::BeforeShutdown() {
  ++calls;
  if (!exiting) return;
  --calls;
  fail(CL_OUT_OF_RESOURCES, "the process is exiting, and HIP has shut down");
}

BeforeShutdown::~BeforeShutdown() { --calls; }

}  // namespace clutch::hip
