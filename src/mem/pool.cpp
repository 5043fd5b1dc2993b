#include "mem/pool.h"

#include <algorithm>
#include <bit>
#include <new>
#include <set>

#include "base/align.h"
#include "base/error.h"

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

std::uint64_t idle_limit(const Device& device, Pool::Kind kind) {
  return std::min(device.memory_size() / 8, (kind == Pool::Kind::device ? 4 : 1) * gibibyte);
}

std::uint64_t take(std::multimap<std::uint64_t, std::uint64_t>& blocks, std::uint64_t size) {
  const auto block = blocks.find(size);
  return block == blocks.end() ? 0 : blocks.extract(block).mapped();
}

struct AllPools {
  std::mutex mutex;
  std::set<Pool*> pools;
};

AllPools& all_pools() {
  static AllPools& all = *new AllPools;
  return all;
}

}  // namespace

Block::~Block() {
  if (pool_) pool_->give_back(bytes_);
}

Pool::Pool(Device& device, Kind kind)
    : device_(device), kind_(kind), idle_limit_(idle_limit(device, kind)) {
  const std::lock_guard lock(all_pools().mutex);
  all_pools().pools.insert(this);
}

Pool::~Pool() {
  {
    const std::lock_guard lock(all_pools().mutex);
    all_pools().pools.erase(this);
  }
  trim(0);
  for (const ByteRange slab : slabs_) free_to_driver(slab);
}

Block Pool::allocate(std::uint64_t size) {
  size = block_size(size);
  std::uint64_t address = take_idle(size);
  if (address == 0) {
    try {
      address = allocate_from_driver(size);
    } catch (const Error& error) {
      if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
      trim_every_context();
      address = allocate_from_driver(size);
    }
  }
  return {*this, {address, address + size}};
}

std::uint64_t Pool::take_idle(std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  if (const std::uint64_t address = take(idle_, size)) {
    idle_bytes_ -= size;
    return address;
  }
  return kind_ == Kind::pinned && size <= largest_carved ? carve(size) : 0;
}

std::uint64_t Pool::carve(std::uint64_t size) {
  if (const std::uint64_t address = take(idle_carved_, size)) return address;
  if (uncut_.size() < size) {
    if (slabs_.size() == max_slabs) return 0;
    slabs_.reserve(max_slabs);
    uncut_ = ByteRange{0, slab_size}.shifted(allocate_from_driver(slab_size));
    slabs_.push_back(uncut_);
  }
  return std::exchange(uncut_.begin, uncut_.begin + size);
}

bool Pool::is_carved(ByteRange bytes) const {
  return std::ranges::any_of(slabs_, [&](ByteRange slab) { return slab.contains(bytes); });
}

void Pool::give_back(ByteRange bytes) noexcept {
  if (bytes.size() > idle_limit_ && bytes.size() > largest_carved) return free_to_driver(bytes);
  trim(idle_limit_ - std::min(idle_limit_, bytes.size()));
  const std::lock_guard lock(mutex_);
  const bool carved = is_carved(bytes);
  try {
    (carved ? idle_carved_ : idle_).emplace(bytes.size(), bytes.begin);
    if (!carved) idle_bytes_ += bytes.size();
  } catch (const std::bad_alloc&) {
    if (!carved) free_to_driver(bytes);
  }
}

void Pool::trim(std::uint64_t keep) noexcept {
  const std::lock_guard lock(mutex_);
  while (idle_bytes_ > keep) {
    const auto block = idle_.extract(std::prev(idle_.end()));
    idle_bytes_ -= block.key();
    free_to_driver({block.mapped(), block.mapped() + block.key()});
  }
}

void Pool::trim_every_context() const {
  const std::lock_guard lock(all_pools().mutex);
  for (Pool* pool : all_pools().pools) {
    if (&pool->device_ == &device_) pool->trim(0);
  }
}

std::uint64_t Pool::allocate_from_driver(std::uint64_t size) {
  if (kind_ == Kind::pinned) return address_of(device_.driver().allocate_pinned(size));

  MemoryBudget& budget = device_.budget();
  require(budget.take(size), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "{} more bytes do not fit on {}, where {} of {} are in use", size,
          device_.properties().name, budget.used(), budget.limit());
  try {
    return device_.driver().allocate(size);
  } catch (...) {
    budget.give_back(size);
    throw;
  }
}

void Pool::free_to_driver(ByteRange bytes) noexcept {
  if (kind_ == Kind::pinned) return device_.driver().free_pinned(host_pointer(bytes.begin));
  device_.driver().free(bytes.begin);
  device_.budget().give_back(bytes.size());
}

}  // namespace clutch
