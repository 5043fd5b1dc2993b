#pragma once

#include <cstddef>
#include <cstdint>

namespace clutch {

/// The bytes from `begin` up to, but not including, `end`.
struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
  bool overlaps(ByteRange other) const { return begin < other.end && other.begin < end; }
  bool contains(ByteRange other) const { return begin <= other.begin && other.end <= end; }
  ByteRange shifted(std::uint64_t offset) const { return {begin + offset, end + offset}; }
  bool operator==(const ByteRange&) const = default;
};

/// Host addresses are kept as integers wherever they are mixed with device addresses.
inline std::uint64_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

inline std::byte* host_pointer(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);
}

}  // namespace clutch
