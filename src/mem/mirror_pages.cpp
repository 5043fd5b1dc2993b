#include "mem/mirror_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/host.h"
#include "base/reserve.h"

namespace clutch {
namespace {

struct OpenMirrors {
  std::mutex mutex;
  /// After a reset, a new block may overlap one that is still listed.
  std::vector<ByteRange> blocks;
};

OpenMirrors& open_mirrors() {
  static OpenMirrors& instance = *new OpenMirrors;
  return instance;
}

/// Lets is_mirror() skip the lock in a process that has never had a mirror.
std::atomic<bool> any_was_opened = false;

/// Whether every page of the block is mapped, with no access and no file. Any other page is in use,
/// or could be given to other code at any moment.
bool is_only_reserved(ByteRange block) {
  std::ifstream maps("/proc/self/maps");
  std::uint64_t checked = block.begin;
  for (std::string line; checked < block.end && std::getline(maps, line);) {
    char* rest = nullptr;
    const std::uint64_t begin = std::strtoull(line.c_str(), &rest, 16);
    const std::uint64_t end = std::strtoull(rest + 1, &rest, 16);
    if (end <= checked) continue;
    if (begin > checked || !std::string_view(rest).starts_with(" ---p 00000000 00:00 0"))
      return false;
    checked = end;
  }
  return checked >= block.end;
}

}  // namespace

bool open_mirror(ByteRange block) {
  if ((block.begin | block.end) % page_size() != 0 || !is_only_reserved(block)) return false;
  if (mprotect(host_pointer(block.begin), block.size(), PROT_READ | PROT_WRITE) != 0) {
    // Undo the call, which may have changed some of the pages before it failed.
    mprotect(host_pointer(block.begin), block.size(), PROT_NONE);
    return false;
  }
  const MustNotFail must_not_fail;
  const std::lock_guard lock(open_mirrors().mutex);
  open_mirrors().blocks.push_back(block);
  any_was_opened = true;
  return true;
}

void close_mirror(ByteRange block, bool was_reset) noexcept {
  if (!was_reset) {
    madvise(host_pointer(block.begin), block.size(), MADV_DONTNEED);
    mprotect(host_pointer(block.begin), block.size(), PROT_NONE);
  }
  const std::lock_guard lock(open_mirrors().mutex);
  std::vector<ByteRange>& blocks = open_mirrors().blocks;
  blocks.erase(std::ranges::find(blocks, block));
}

bool is_mirror(std::uint64_t address) {
  if (!any_was_opened.load(std::memory_order_acquire)) return false;
  const std::lock_guard lock(open_mirrors().mutex);
  return std::ranges::any_of(open_mirrors().blocks, [&](ByteRange block) {
    return block.contains({address, address + 1});
  });
}

}  // namespace clutch
