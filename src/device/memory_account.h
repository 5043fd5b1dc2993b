#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace clutch {

/// Mirrored memory is device memory that has host memory at the same addresses (mem/mirror.h).
enum class MemoryKind : std::uint8_t { device, pinned, managed, mirrored };
inline constexpr std::array memory_kinds{MemoryKind::device, MemoryKind::pinned,
                                         MemoryKind::managed, MemoryKind::mirrored};
/// The kinds that have an account of their own.
inline constexpr std::array accounted_kinds{MemoryKind::device, MemoryKind::pinned,
                                            MemoryKind::managed};

constexpr MemoryKind accounted_as(MemoryKind kind) {
  return kind == MemoryKind::mirrored ? MemoryKind::device : kind;
}

constexpr const char* name_of(MemoryKind kind) {
  return std::array{"device", "pinned", "managed"}.at(static_cast<std::size_t>(accounted_as(kind)));
}

/// The use of one kind of one device's memory, summed over all contexts. Any thread may use it.
struct MemoryAccount {
  using Count = std::atomic<std::uint64_t>;

  void allocated(std::uint64_t size) {
    ++allocations;
    const std::uint64_t now = bytes += size;
    std::uint64_t peak = peak_bytes.load();
    while (peak < now && !peak_bytes.compare_exchange_weak(peak, now)) {
    }
  }

  void freed(std::uint64_t size) {
    bytes -= size;
    ++frees;
  }

  /// The bytes in use, counted by the sizes that were asked for.
  Count bytes = 0;
  Count peak_bytes = 0;
  Count allocations = 0;
  Count frees = 0;
  /// The bytes that the pools keep for reuse.
  Count pooled_bytes = 0;
  /// All the bytes taken from the driver: those in use (rounded up), pooled, or waiting to be
  /// freed.
  Count reserved_bytes = 0;
  Count bytes_awaiting_free = 0;
  /// The bytes copied into and out of this memory. The pinned account counts the host's end of
  /// every copy.
  Count bytes_in = 0;
  Count bytes_out = 0;
};

}  // namespace clutch
