#pragma once

#include <CL/cl_ext.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "boundary/handles.h"
#include "commands/enqueue.h"
#include "mem/allocation.h"
#include "queue/ops/free.h"
#include "queue/ops/hints.h"

/// The code that SVM and USM share. An allocation of either kind is a Buffer that has no handle,
/// and the SVM and USM commands accept each other's pointers.
namespace clutch::api {

/// The size of a `long16`.
constexpr std::size_t largest_type_size = sizeof(cl_long16);

/// Fails with CL_INVALID_BUFFER_SIZE unless each of the devices allows an allocation of that size.
void require_size_within(std::span<Device* const> devices, std::size_t size);
void* allocate_pointer(Context& context, const AllocationRequest& request);

/// The SVM or USM allocation that holds the pointer, or null.
Ref<Buffer> allocation_at(Context& context, const void* pointer);
/// Like allocation_at(), but fails with CL_INVALID_VALUE if no allocation holds the pointer.
Ref<Buffer> required_allocation(Context& context, const void* pointer);
/// Returns the range of `size` bytes at `pointer`. Fails with `code` if the range passes the end of
/// the allocation.
PointerRange pointer_range(Buffer& allocation, const void* pointer, std::size_t size,
                           cl_int code = CL_INVALID_VALUE);

/// Returns the allocation that begins at `pointer`. Fails with CL_INVALID_VALUE if there is none,
/// or if it is not of the kind (SVM or USM) that `svm` says.
Ref<Buffer> allocation_to_free(Context& context, const void* pointer, bool svm);
/// Frees an allocation from an API call, and not from a command. Commands that still use the memory
/// keep it until they end.
void free_now(Buffer& allocation);

/// Creates a buffer whose `host_ptr` lies in an SVM or USM allocation. Returns null if `host_ptr`
/// lies in none.
Ref<Buffer> buffer_from_allocation(Context& context, cl_mem_flags flags, AllocMode mode,
                                   std::size_t size, void* host_ptr,
                                   const std::vector<cl_mem_properties>& properties);

/// If an image's `host_ptr` lies in mirrored SVM, brings the host's side of those bytes up to date.
void update_mirror_for_image(Context& context, const void* host_ptr, std::size_t size);

/// Fails with CL_INVALID_ARG_VALUE unless the argument is a global or constant pointer.
void require_pointer_argument(const Kernel& kernel, cl_uint index);

/// These functions check the arguments of a copy or a fill on pointers, and return its operation.
/// They return null if there is nothing to do.
std::unique_ptr<Operation> copy_pointers_command(const CommandTarget& target, void* destination,
                                                 const void* source, std::size_t size);
std::unique_ptr<Operation> fill_pointer_command(const CommandTarget& target, void* destination,
                                                const void* pattern, std::size_t pattern_size,
                                                std::size_t size);

}  // namespace clutch::api
