#pragma once

#include <CL/cl.h>

#include <memory>
#include <span>

#include "commands/enqueue.h"
#include "program/kernel.h"
#include "program/ndrange.h"

/// The commands on buffers and kernels that can be either enqueued or recorded in a command buffer.
/// Each function checks the arguments of its call, and returns null if there is nothing to do.
namespace clutch::api {

std::unique_ptr<Operation> copy_buffer_command(const CommandTarget& target, cl_mem source,
                                               cl_mem destination, size_t source_offset,
                                               size_t destination_offset, size_t size);

/// One end of a rectangular copy.
struct RectangleIn {
  cl_mem buffer;
  const size_t* origin;
  size_t row_pitch;
  size_t slice_pitch;
};

std::unique_ptr<Operation> copy_rectangle_command(const CommandTarget& target, RectangleIn source,
                                                  RectangleIn destination, const size_t* region);

std::unique_ptr<Operation> fill_buffer_command(const CommandTarget& target, cl_mem handle,
                                               const void* pattern, size_t pattern_size,
                                               size_t offset, size_t size);

/// Checks a fill's pattern, and returns its bytes. `offset` is where the fill starts: either an
/// offset in a buffer or an address.
std::span<const std::byte> checked_pattern(const void* pattern, size_t pattern_size, size_t offset,
                                           size_t size);
/// Checks the flags, and returns whether they ask for a migration to the host.
bool migrates_to_host(cl_mem_migration_flags flags);

Kernel& unwrap_kernel(const CommandTarget& target, cl_kernel handle);
NDRange checked_ndrange(cl_uint dimensions, const size_t* offset, const size_t* global_size,
                        const size_t* local_size);

}  // namespace clutch::api
