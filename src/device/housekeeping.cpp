#include "device/housekeeping.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

namespace clutch {
namespace {

constexpr int patience_milliseconds = 1000;

std::atomic<bool> exiting = false;
std::atomic<unsigned> steps = 0;
/// The process that registered the exit handler. A forked child has none of its threads to wait
/// for.
std::atomic<pid_t> owner = 0;

void stop_at_exit() {
  exiting = true;
  if (getpid() == owner) await_housekeeping_steps();
}

}  // namespace

void prepare_housekeeping() {
  // A background thread must not register the handler: a fork at that moment would leave the child
  // with the C library's list of exit handlers locked.
  [[maybe_unused]] static const int registered = (owner = getpid(), std::atexit(stop_at_exit));
}

void start_housekeeping(Job job) {
  prepare_housekeeping();
  run_in_background(std::move(job));
}

bool unless_exiting(const Job& step) {
  struct Counted {
    Counted() { ++steps; }
    ~Counted() { --steps; }
  } const counted;
  if (exiting) return false;
  step();
  return true;
}

void await_housekeeping_steps() {
  for (int waited = 0; steps > 0 && waited < patience_milliseconds; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace clutch
