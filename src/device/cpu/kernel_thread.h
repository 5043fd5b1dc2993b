#pragma once

#include <chrono>

#include "base/threads.h"

namespace clutch::cpu {

/// How long a kernel thread waits for more work before it ends.
constexpr std::chrono::seconds idle_life{5};

/// Starts a detached thread that is fit to run kernels: its stack holds large private arrays, and
/// it inherits neither the application's floating-point modes nor its signals. `body` must not
/// throw. Throws if the system has no thread to give.
void start_kernel_thread(const char* name, Job body);

}  // namespace clutch::cpu
