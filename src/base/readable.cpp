#include "base/readable.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "base/align.h"

namespace clutch {
namespace {

/// Probes an address with an invalid rt_sigprocmask call. Linux reads the signal set before it
/// rejects the action, so the error is EFAULT only if the address is unreadable.
bool is_readable(std::uint64_t address) {
  constexpr std::uint64_t set_size = 8;
  constexpr int no_action = -1;
  const std::uint64_t set = align_down(address, set_size);
  return set != 0 && syscall(SYS_rt_sigprocmask, no_action, set, nullptr, set_size) == -1 &&
         errno != EFAULT;
}

}  // namespace

bool host_can_read(std::uint64_t address, std::uint64_t size) {
  return size == 0 || (size <= ~address && is_readable(address) && is_readable(address + size - 1));
}

}  // namespace clutch
