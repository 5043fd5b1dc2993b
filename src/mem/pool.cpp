#include "mem/pool.h"

#include <algorithm>
#include <bit>
#include <new>

#include "base/align.h"
#include "base/callbacks.h"
#include "base/error.h"
#include "base/trace.h"
#include "mem/pool_keeper.h"

namespace clutch {
namespace {

constexpr std::uint64_t largest_carved = 256 * kibibyte;
constexpr std::uint64_t slab_size = 2 * mebibyte;
constexpr std::size_t max_slabs = 32;

/// Rounding up lets blocks of nearly equal sizes serve each other.
std::uint64_t block_size(std::uint64_t size) {
  if (size <= largest_carved) return std::bit_ceil(std::max(size, device_alignment));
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

Pool::Pool(Device& device, MemoryKind kind)
    : device_(device),
      kind_(kind),
      account_(device.account(kind)),
      idle_limit_(idle_limit(device, kind)) {
  pool_keeper::enrol(*this);
}

Pool::~Pool() {
  const MustNotFail must_not_fail;
  pool_keeper::strike_off(*this);
  try {
    take_down_to(0).free();
  } catch (...) {
    report_exception("emptying a pool");
  }
  for (const auto& [size, block] : idle_carved_) account_.pooled_bytes -= size;
  Surplus{&device_, kind_, std::move(slabs_)}.free();
}

Block Pool::allocate(std::uint64_t wanted) {
  const std::uint64_t size = block_size(wanted);
  std::uint64_t address = 0;
  try {
    address = obtain(size);
  } catch (const Error& error) {
    if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
    pool_keeper::empty_pools(device_);
    address = obtain(size);
  }
  account_.allocated(wanted);
  if (tracing()) trace_use(device_, kind_);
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
    const std::lock_guard lock(mutex_);
    if (const std::uint64_t address = take_idle(idle_, size)) {
      idle_bytes_ -= size;
      return address;
    }
    if (kind_ == MemoryKind::pinned && size <= largest_carved) {
      if (const std::uint64_t address = carve(size)) return address;
    }
  }
  return allocate_from_driver(device_, kind_, size);
}

/// The newest of that size, so that a surplus grows stale.
std::uint64_t Pool::take_idle(IdleBlocks& blocks, std::uint64_t size) {
  const auto [first, last] = blocks.equal_range(size);
  if (first == last) return 0;
  account_.pooled_bytes -= size;
  return blocks.extract(std::prev(last)).mapped().address;
}

std::uint64_t Pool::carve(std::uint64_t size) {
  if (const std::uint64_t address = take_idle(idle_carved_, size)) return address;
  if (uncut_.size() < size) {
    if (slabs_.size() == max_slabs) return 0;
    slabs_.reserve(max_slabs);
    uncut_ = ByteRange{0, slab_size}.shifted(allocate_from_driver(device_, kind_, slab_size));
    slabs_.push_back(uncut_);
  }
  return std::exchange(uncut_.begin, uncut_.begin + size);
}

bool Pool::is_carved(ByteRange bytes) const {
  return std::ranges::any_of(slabs_, [&](ByteRange slab) { return slab.contains(bytes); });
}

void Pool::give_back(ByteRange bytes) noexcept {
  const MustNotFail must_not_fail;
  account_.freed(bytes.size());
  if (tracing()) trace_use(device_, kind_);
  bytes.end = bytes.begin + block_size(bytes.size());
  try {
    const std::lock_guard lock(mutex_);
    const bool carved = is_carved(bytes);
    (carved ? idle_carved_ : idle_).emplace(bytes.size(), Idle{bytes.begin, pool_keeper::round()});
    account_.pooled_bytes += bytes.size();
    if (carved) return;
    idle_bytes_ += bytes.size();
    newest_idle_ = bytes.begin;
  } catch (const std::bad_alloc&) {
    report_exception("pooling a block");
  }
  if (idle_bytes_ > idle_limit_) when_no_lock_is_held(pool_keeper::enforce_limits);
  if (needs_watching()) pool_keeper::start_watching();
}

bool Pool::needs_watching() const {
  return kind_ != MemoryKind::pinned && idle_bytes_ > pool_keeper::negligible_bytes;
}

Surplus Pool::take_down_to(std::uint64_t keep, std::uint64_t before_round, std::size_t most) {
  Surplus surplus{&device_, kind_};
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

}  // namespace clutch
