#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "device/device.h"
#include "mem/byte_range.h"

namespace clutch {

class Pool;

/// Memory from a Pool, which must outlive it. Its holder lets it go only when no stream uses it.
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
  /// Only for pinned memory.
  std::byte* data() const { return host_pointer(bytes_.begin); }

 private:
  friend class Pool;
  Block(Pool& pool, ByteRange bytes) : pool_(&pool), bytes_(bytes) {}

  Pool* pool_ = nullptr;
  ByteRange bytes_;
};

/// Keeps a bounded amount of one device's freed memory for reuse, because the drivers' own calls
/// are slow and wait for the whole device. A pool serves one context, so that no context finds
/// another's data in it. Any thread may use it.
class Pool {
 public:
  enum class Kind : std::uint8_t { device, pinned };

  Pool(Device& device, Kind kind);
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// If memory is short, it empties the device's pools in every context and tries again. Then it
  /// throws CL_MEM_OBJECT_ALLOCATION_FAILURE.
  Block allocate(std::uint64_t size);

 private:
  friend class Block;

  std::uint64_t take_idle(std::uint64_t size);
  std::uint64_t carve(std::uint64_t size);
  bool is_carved(ByteRange bytes) const;
  void give_back(ByteRange bytes) noexcept;
  /// Frees idle blocks, the largest first, until at most `keep` bytes are left.
  void trim(std::uint64_t keep) noexcept;
  void trim_every_context() const;

  std::uint64_t allocate_from_driver(std::uint64_t size);
  void free_to_driver(ByteRange bytes) noexcept;

  Device& device_;
  const Kind kind_;
  const std::uint64_t idle_limit_;
  std::mutex mutex_;
  /// Addresses by size.
  std::multimap<std::uint64_t, std::uint64_t> idle_;
  std::uint64_t idle_bytes_ = 0;
  /// Pinning has a high fixed cost, so small pinned blocks are cut from slabs, and stay cut.
  std::vector<ByteRange> slabs_;
  ByteRange uncut_;
  std::multimap<std::uint64_t, std::uint64_t> idle_carved_;
};

}  // namespace clutch
