#include "device/cpu/kernel_thread.h"

#include <pthread.h>

#include <cfenv>
#include <csignal>
#include <memory>
#include <system_error>
#include <utility>

#include "base/align.h"
#include "base/error.h"

namespace clutch::cpu {
namespace {

/// Address space only, until it is touched. A GPU gives a work-item at most 512 KiB.
constexpr std::size_t stack_size = 64 * mebibyte;
/// Wide, so that an oversized frame does not step over it into other memory.
constexpr std::size_t guard_size = 16 * mebibyte;

struct Start {
  const char* name;
  Job body;
};

void* enter(void* argument) {
  const std::unique_ptr<Start> start(static_cast<Start*>(argument));
  pthread_setname_np(pthread_self(), start->name);
  std::fesetenv(FE_DFL_ENV);
  start->body();
  return nullptr;
}

}  // namespace

void start_kernel_thread(const char* name, Job body) {
  auto start = std::make_unique<Start>(Start{name, std::move(body)});

  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, stack_size);
  pthread_attr_setguardsize(&attributes, guard_size);
  pthread_attr_setsigmask_np(&attributes, &blocked);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, enter, start.get());
  pthread_attr_destroy(&attributes);

  if (error != 0) {
    fail(CL_OUT_OF_RESOURCES, "cannot start a thread for the CPU device: {}",
         std::generic_category().message(error));
  }
  [[maybe_unused]] const Start* now_the_threads = start.release();
}

}  // namespace clutch::cpu
