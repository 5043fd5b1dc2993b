#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <random>
#include <thread>
#include <vector>

#include "support/eventually.h"
#include "support/fixture.h"

/// What the tests of buffers, queues and events share.
namespace clutch::test {

using Bytes = std::vector<std::uint8_t>;

inline Bytes random_bytes(std::size_t size, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<std::uint64_t> words(size / sizeof(std::uint64_t) + 1);
  for (std::uint64_t& word : words) word = random();
  const auto* first = reinterpret_cast<const std::uint8_t*>(words.data());
  return {first, first + size};
}

/// The flags of the four allocation modes.
inline constexpr std::array<cl_mem_flags, 5> allocation_modes{
    CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR, CL_MEM_ALLOC_HOST_PTR,
    CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR};

/// A buffer that holds `size` bytes from `contents`, which it may go on using.
inline Buffer buffer_holding(const Fixture& fixture, cl_mem_flags mode, void* contents,
                             std::size_t size) {
  if (mode & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) {
    return fixture.make_buffer(size, mode, contents);
  }
  Buffer buffer = fixture.make_buffer(size, mode);
  const Queue queue = fixture.make_queue();
  ok(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, contents, 0, nullptr, nullptr));
  return buffer;
}

inline Buffer sub_buffer(cl_mem parent, std::size_t origin, std::size_t size,
                         cl_mem_flags flags = 0) {
  const cl_buffer_region region{origin, size};
  return Buffer(create(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region));
}

/// Blocking.
template <class T = std::uint8_t>
T* map(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, std::size_t offset,
       std::size_t size) {
  return static_cast<T*>(
      create(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, offset, size, 0, nullptr, nullptr));
}

inline void unmap(cl_command_queue queue, cl_mem buffer, void* pointer) {
  ok(clEnqueueUnmapMemObject(queue, buffer, pointer, 0, nullptr, nullptr));
}

/// Sets every byte of a buffer, after an event if one is given.
inline Event fill(cl_command_queue queue, cl_mem buffer, std::uint8_t value,
                  cl_event after = nullptr) {
  Event done;
  ok(clEnqueueFillBuffer(queue, buffer, &value, 1, 0,
                         info<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE), after ? 1 : 0,
                         after ? &after : nullptr, done.out()));
  return done;
}

inline cl_int status_of(cl_event event) {
  return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

/// `add(bytes, value)` adds a value to each byte.
inline constexpr const char* add_source =
    "kernel void add(global uchar* bytes, uchar value) { bytes[get_global_id(0)] += value; }";

inline Bytes added(Bytes bytes, std::uint8_t value) {
  for (std::uint8_t& byte : bytes) byte += value;
  return bytes;
}

}  // namespace clutch::test
