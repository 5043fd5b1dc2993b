#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "device/device.h"
#include "mem/byte_range.h"
#include "mem/driver_memory.h"

namespace clutch {

class Pool;

/// The most bytes that a pool keeps for reuse.
std::uint64_t idle_limit(const Device& device, MemoryKind kind);

/// Memory from a Pool, which must outlive the block. Destroy a block only when no stream uses it.
class Block {
 public:
  Block() = default;
  Block(Block&& other) noexcept
      : pool_(std::exchange(other.pool_, nullptr)), bytes_(std::exchange(other.bytes_, {})) {}
  Block& operator=(Block&& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Block();

  explicit operator bool() const { return pool_ != nullptr; }
  std::uint64_t address() const { return bytes_.begin; }
  /// The block must not be empty.
  MemoryKind kind() const;
  /// Only for pinned memory.
  std::byte* data() const { return host_pointer(bytes_.begin); }

 private:
  friend class Pool;
  Block(Pool& pool, ByteRange bytes) : pool_(&pool), bytes_(bytes) {}

  Pool* pool_ = nullptr;
  ByteRange bytes_;
};

/// Keeps a bounded amount of one device's freed memory for reuse, because the drivers' own calls
/// are slow and wait for the whole device. Each pool serves one context, so that no context finds
/// another's data in its memory. Any thread may use a pool.
class Pool {
 public:
  Pool(const DeviceLease& lease, MemoryKind kind);
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// If memory is short, this empties the device's pools in every context and tries again. If that
  /// fails too, it throws CL_MEM_OBJECT_ALLOCATION_FAILURE.
  Block allocate(std::uint64_t wanted);
  /// Returns an idle block of that size, or an empty block. This is quick, so the caller may hold a
  /// lock.
  Block reuse(std::uint64_t wanted);
  /// Whether the address lies in a block that is waiting for reuse. This is slow.
  bool is_idle(std::uint64_t address);

  /// The functions below are for the pool keeper (pool_keeper.h).
  Device& device() const { return device_; }
  const DeviceLease& lease() const { return lease_; }
  MemoryKind kind() const { return kind_; }
  /// Whether the pool holds enough idle memory that other code could need it.
  bool needs_watching() const;
  /// Takes idle blocks out, largest first, until at most `keep` bytes are left or `most` blocks are
  /// taken. It leaves the blocks that became idle in the keeper's round `before_round` or later.
  Surplus take_down_to(std::uint64_t keep, std::uint64_t before_round = UINT64_MAX,
                       std::size_t most = SIZE_MAX);
  /// Takes out the slabs whose blocks have all been idle since before `before_round`. The first
  /// slab stays, so that small transfers work however short memory is.
  Surplus take_idle_slabs(std::uint64_t before_round = UINT64_MAX);
  /// Takes out the idle blocks that exceed the pool's limit.
  Surplus take_excess() { return take_down_to(idle_limit_); }

 private:
  friend class Block;

  struct Idle {
    std::uint64_t address;
    std::uint64_t round;
  };
  /// Sorted by size, and then in the order in which the blocks became idle.
  using IdleBlocks = std::multimap<std::uint64_t, Idle>;
  struct Slab {
    ByteRange bytes;
    /// Blocks have been cut from the bytes before this address.
    std::uint64_t uncut;
    std::size_t blocks_in_use = 0;
    /// The keeper's round in which one of the slab's blocks last became idle.
    std::uint64_t round = 0;
  };

  std::uint64_t obtain(std::uint64_t size);
  std::uint64_t take_pooled(std::uint64_t size);
  std::uint64_t take_idle(IdleBlocks& blocks, std::uint64_t size);
  std::uint64_t carve(std::unique_lock<std::mutex>& lock, std::uint64_t size);
  Slab* slab_of(std::uint64_t address);
  void count_idle_slabs();
  void give_back(ByteRange bytes) noexcept;

  const DeviceLease lease_;
  Device& device_;
  const MemoryKind kind_;
  MemoryAccount& account_;
  const std::uint64_t idle_limit_;
  std::mutex mutex_;
  IdleBlocks idle_;
  std::atomic<std::uint64_t> idle_bytes_ = 0;
  /// The address of the block that became idle last, which is the likeliest to be wanted again.
  std::uint64_t newest_idle_ = 0;
  /// Small blocks of pinned and mirrored memory are cut from slabs. Pinning has a high fixed cost,
  /// and a mirror needs whole pages.
  std::vector<Slab> slabs_;
  /// The number of slabs, other than the first, that have no block in use.
  std::atomic<std::size_t> idle_slabs_ = 0;
  IdleBlocks idle_carved_;
};

}  // namespace clutch
