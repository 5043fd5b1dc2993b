#include "base/fork_barrier.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "base/error.h"

namespace clutch {
namespace {

using namespace std::chrono_literals;

/// How long fork() waits. A call that takes longer is waiting for a kernel, which may never end.
constexpr auto patience = 500ms;
constexpr auto nap = 50us;

enum class Role : unsigned char { application, outside_barrier, inside_barrier };
thread_local Role role = Role::application;

std::atomic<unsigned> barriers = 0;
std::atomic<unsigned> forks = 0;

void before_fork() {
  ++forks;
  const unsigned own = role == Role::inside_barrier ? 1 : 0;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (barriers > own && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(nap);
  }
}

}  // namespace

void mark_own_thread() noexcept { role = Role::outside_barrier; }

void respect_fork_barriers() {
  static const int error = pthread_atfork(before_fork, [] { --forks; }, [] { forks = 0; });
  require(error == 0, CL_OUT_OF_HOST_MEMORY, "cannot watch for forks");
}

ForkBarrier::ForkBarrier() noexcept : counted_(role == Role::outside_barrier) {
  if (!counted_) return;
  role = Role::inside_barrier;
  for (++barriers; forks != 0; ++barriers) {
    --barriers;
    while (forks != 0) std::this_thread::sleep_for(nap);
  }
}

ForkBarrier::~ForkBarrier() {
  if (!counted_) return;
  role = Role::outside_barrier;
  --barriers;
}

}  // namespace clutch
