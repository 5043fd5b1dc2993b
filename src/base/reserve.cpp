#include "base/reserve.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <mutex>
#include <new>

#include "base/align.h"

namespace clutch {
namespace {

/// Each block begins with its size.
constexpr std::size_t header_size = alignof(std::max_align_t);
constexpr std::size_t largest_block = 64 * kibibyte;

/// The reserve takes only address space until it is used.
std::array<std::byte, 4 * mebibyte> arena;

struct Reserve {
  std::mutex mutex;
  std::pmr::monotonic_buffer_resource uncut{arena.data(), arena.size(),
                                            std::pmr::null_memory_resource()};
  std::pmr::unsynchronized_pool_resource blocks{{16, largest_block}, &uncut};
};

Reserve& reserve() {
  alignas(Reserve) static std::array<std::byte, sizeof(Reserve)> place;
  static Reserve& instance = *new (place.data()) Reserve;
  return instance;
}

}  // namespace

void* take_from_reserve(std::size_t size) noexcept try {
  if (thread_scopes.must_not_fail == 0 || size > largest_block - header_size) return nullptr;
  size += header_size;
  const std::lock_guard lock(reserve().mutex);
  auto* block = static_cast<std::byte*>(reserve().blocks.allocate(size));
  std::memcpy(block, &size, sizeof size);
  return block + header_size;
} catch (const std::bad_alloc&) {
  return nullptr;
}

bool return_to_reserve(void* memory) noexcept {
  const auto address = [](const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
  };
  if (address(memory) - address(arena.data()) >= arena.size()) return false;
  std::byte* block = static_cast<std::byte*>(memory) - header_size;
  std::size_t size = 0;
  std::memcpy(&size, block, sizeof size);
  const std::lock_guard lock(reserve().mutex);
  reserve().blocks.deallocate(block, size);
  return true;
}

}  // namespace clutch
