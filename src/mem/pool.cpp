#include "mem/pool.h"

#include <algorithm>
#include <bit>
#include <new>

#include "base/align.h"
#include "base/error.h"
#include "base/settings.h"
#include "base/trace.h"
#include "mem/pool_keeper.h"

namespace clutch {
namespace {

/// NVIDIA's driver never allocates less, and kernels whose range was rounded up write past the end
/// of a tiny buffer.
constexpr std::uint64_t smallest_block = 512;
static_assert(smallest_block % device_alignment == 0);
constexpr std::uint64_t largest_carved = 256 * kibibyte;
constexpr std::uint64_t slab_size = 2 * mebibyte;
/// A pool may have this many pinned slabs even if its limit is lower.
constexpr std::uint64_t assured_slabs = 32;

/// Whether blocks of this size are cut from slabs. Small mirrored blocks must be, because a driver
/// packs small allocations beside others, and the pages of a mirror must hold nothing else.
bool is_carved(MemoryKind kind, std::uint64_t size) {
  return kind == MemoryKind::mirrored ? size <= slab_size / 2
                                      : kind == MemoryKind::pinned && size <= largest_carved;
}

/// Rounds a size up, so that a freed block can serve a request of nearly the same size.
std::uint64_t block_size(MemoryKind kind, std::uint64_t size) {
  // Do not round under CLUTCH_CHECK: a tool that checks kernels knows only the sizes that the
  // driver was asked for.
  if (settings().is_checking && (kind == MemoryKind::device || kind == MemoryKind::managed))
    return size;
  if (size <= largest_carved || is_carved(kind, size))
    return std::bit_ceil(std::max(size, smallest_block));
  if (kind == MemoryKind::mirrored) return align_up(size, slab_size);
  return align_up(size, std::min(std::bit_floor(size) / 8, 2 * mebibyte));
}

void trace_use(Device& device, MemoryKind kind) noexcept try {
  trace_counter(format("{} memory of {} {}", name_of(kind), device.properties().name,
                       device.driver().ordinal()),
                device.account(kind).bytes);
} catch (...) {
  report_exception("tracing memory");
}

}  // namespace

std::uint64_t idle_limit(const Device& device, MemoryKind kind) {
  return std::min(device.memory_size() / 8, (kind == MemoryKind::device ? 4 : 1) * gibibyte);
}

Block::~Block() {
  if (pool_) pool_->give_back(bytes_);
}

MemoryKind Block::kind() const { return pool_->kind(); }

Pool::Pool(const DeviceLease& lease, MemoryKind kind)
    : lease_(lease),
      device_(lease.device()),
      kind_(kind),
      account_(device_.account(kind)),
      idle_limit_(idle_limit(device_, kind)) {
  pool_keeper::enrol(*this);
}

Pool::~Pool() {
  const MustNotFail must_not_fail;
  pool_keeper::strike_off(*this);
  try {
    Surplus surplus = take_down_to(0);
    for (const auto& [size, block] : idle_carved_) account_.pooled_bytes -= size;
    for (const Slab& slab : slabs_) surplus.blocks.push_back(slab.bytes);
    std::move(surplus).free();
  } catch (...) {
    report_exception("emptying a pool");
  }
}

Block Pool::allocate(std::uint64_t wanted) {
  // The host would fault on pinned memory that a reset has taken away.
  require(!(kind_ == MemoryKind::device ? lease_.is_known_reset() : lease_.was_reset()),
          CL_OUT_OF_RESOURCES, "the context's memory went with a reset of the device");
  const std::uint64_t size = block_size(kind_, wanted);
  std::uint64_t address = 0;
  try {
    address = obtain(size);
  } catch (const Error& error) {
    if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE || !device_.make_room()) throw;
    address = obtain(size);
  }
  account_.allocated(wanted);
  if (tracing()) trace_use(device_, kind_);
  return {*this, {address, address + wanted}};
}

Block Pool::reuse(std::uint64_t wanted) {
  if (lease_.is_known_reset() || tracing()) return {};
  std::unique_lock lock(mutex_);
  const std::uint64_t address = take_pooled(block_size(kind_, wanted));
  lock.unlock();
  if (address == 0) return {};
  account_.allocated(wanted);
  return {*this, {address, address + wanted}};
}

bool Pool::is_idle(std::uint64_t address) {
  const auto holds = [&](const auto& block) {
    return address - block.second.address < block.first;
  };
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(idle_, holds) || std::ranges::any_of(idle_carved_, holds);
}

std::uint64_t Pool::obtain(std::uint64_t size) {
  {
    std::unique_lock lock(mutex_);
    if (const std::uint64_t address = take_pooled(size)) return address;
    if (is_carved(kind_, size)) {
      if (const std::uint64_t address = carve(lock, size)) return address;
    }
  }
  return allocate_from_driver(lease_, kind_, size);
}

/// Returns the address of an idle block of that size, or zero if there is none.
std::uint64_t Pool::take_pooled(std::uint64_t size) {
  if (const std::uint64_t address = take_idle(idle_, size)) {
    idle_bytes_ -= size;
    return address;
  }
  const std::uint64_t address = take_idle(idle_carved_, size);
  if (address != 0 && slab_of(address)->blocks_in_use++ == 0) count_idle_slabs();
  return address;
}

/// Takes the newest block of that size, so that surplus blocks age and are freed.
std::uint64_t Pool::take_idle(IdleBlocks& blocks, std::uint64_t size) {
  const auto [first, last] = blocks.equal_range(size);
  if (first == last) return 0;
  account_.pooled_bytes -= size;
  return blocks.extract(std::prev(last)).mapped().address;
}

/// Cuts a block from a slab, and releases the lock while it allocates a new slab. Returns zero if
/// the pool may have no more slabs.
std::uint64_t Pool::carve(std::unique_lock<std::mutex>& lock, std::uint64_t size) {
  const auto has_room = [&](const Slab& slab) { return slab.bytes.end - slab.uncut >= size; };
  auto slab = std::ranges::find_if(slabs_, has_room);
  if (slab == slabs_.end()) {
    const std::uint64_t most = std::max(assured_slabs, idle_limit_ / slab_size);
    if (kind_ == MemoryKind::pinned && slabs_.size() >= most) return 0;
    lock.unlock();
    const std::uint64_t start = allocate_from_driver(lease_, kind_, slab_size);
    const MustNotFail must_not_fail;
    lock.lock();
    slab = slabs_.insert(slabs_.end(), {{start, start + slab_size}, start});
  }
  if (slab->blocks_in_use++ == 0) count_idle_slabs();
  return std::exchange(slab->uncut, slab->uncut + size);
}

Pool::Slab* Pool::slab_of(std::uint64_t address) {
  const auto holds = [&](const Slab& slab) { return address - slab.bytes.begin < slab_size; };
  const auto slab = std::ranges::find_if(slabs_, holds);
  return slab == slabs_.end() ? nullptr : &*slab;
}

void Pool::count_idle_slabs() {
  const auto is_unused = [](const Slab& slab) { return slab.blocks_in_use == 0; };
  idle_slabs_ = std::count_if(slabs_.begin() + 1, slabs_.end(), is_unused);
}

void Pool::give_back(ByteRange bytes) noexcept {
  const MustNotFail must_not_fail;
  account_.freed(bytes.size());
  if (tracing()) trace_use(device_, kind_);
  bytes.end = bytes.begin + block_size(kind_, bytes.size());
  try {
    const std::lock_guard lock(mutex_);
    Slab* slab = slab_of(bytes.begin);
    (slab ? idle_carved_ : idle_).emplace(bytes.size(), Idle{bytes.begin, pool_keeper::round()});
    account_.pooled_bytes += bytes.size();
    if (slab) {
      slab->round = pool_keeper::round();
      if (--slab->blocks_in_use == 0) count_idle_slabs();
    } else {
      idle_bytes_ += bytes.size();
      newest_idle_ = bytes.begin;
    }
  } catch (const std::bad_alloc&) {
    report_exception("pooling a block");
  }
  if (idle_bytes_ > idle_limit_) pool_keeper::enforce_limits();
  if (needs_watching()) pool_keeper::start_watching();
}

bool Pool::needs_watching() const {
  return idle_bytes_ + idle_slabs_ * slab_size > pool_keeper::negligible_bytes;
}

Surplus Pool::take_down_to(std::uint64_t keep, std::uint64_t before_round, std::size_t most) {
  Surplus surplus{lease_, kind_};
  const std::lock_guard lock(mutex_);
  for (auto block = idle_.end(); idle_bytes_ > keep && block != idle_.begin();) {
    const auto [size, idle] = *--block;
    if (idle.round >= before_round || (idle.address == newest_idle_ && size <= keep)) continue;
    surplus.blocks.push_back({idle.address, idle.address + size});
    block = idle_.erase(block);
    idle_bytes_ -= size;
    account_.pooled_bytes -= size;
    if (surplus.blocks.size() == most) break;
  }
  return surplus;
}

Surplus Pool::take_idle_slabs(std::uint64_t before_round) {
  Surplus surplus{lease_, kind_};
  const std::lock_guard lock(mutex_);
  if (idle_slabs_ == 0) return surplus;
  surplus.blocks.reserve(slabs_.size());
  const auto is_taken = [&](const Slab& slab) {
    if (slab.blocks_in_use != 0 || slab.round >= before_round) return false;
    surplus.blocks.push_back(slab.bytes);
    account_.pooled_bytes -= slab.uncut - slab.bytes.begin;
    return true;
  };
  slabs_.erase(std::remove_if(slabs_.begin() + 1, slabs_.end(), is_taken), slabs_.end());
  std::erase_if(idle_carved_, [&](const auto& block) { return !slab_of(block.second.address); });
  count_idle_slabs();
  return surplus;
}

}  // namespace clutch
