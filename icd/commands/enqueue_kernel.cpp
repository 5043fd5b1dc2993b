#include <algorithm>

#include "boundary/entry.h"
#include "boundary/entry_points.h"
#include "boundary/handles.h"
#include "capture/recorder.h"
#include "commands/commands.h"
#include "program/kernel.h"
#include "queue/ops/run_kernel.h"
#include "queue/ops/save_launch.h"

namespace clutch::api {
namespace {

void launch(Enqueue& enqueue, cl_command_type type, Kernel& kernel, const NDRange& range) {
  auto run = std::make_unique<RunKernel>(kernel, enqueue.device(), range);
  if (capture::is_on()) [[unlikely]] {
    if (auto save = capture_launch(kernel, enqueue.device(), range)) {
      wait_for_saves(enqueue.submit_first(std::move(save)));
    }
  }
  enqueue.submit(type, std::move(run));
}

}  // namespace

NDRange checked_ndrange(cl_uint dimensions, const size_t* offset, const size_t* global_size,
                        const size_t* local_size) {
  NDRange range{.dimensions = dimensions};
  require(dimensions >= 1 && dimensions <= range.global_size.size(), CL_INVALID_WORK_DIMENSION,
          "work_dim is {}, not 1, 2 or 3", dimensions);
  if (offset) std::copy_n(offset, dimensions, range.offset.begin());
  // A null global size means an empty range, which succeeds and does nothing (see
  // clEnqueueNDRangeKernel).
  range.global_size[0] = 0;
  if (global_size) std::copy_n(global_size, dimensions, range.global_size.begin());
  if (local_size) {
    range.local_size.fill(1);
    std::copy_n(local_size, dimensions, range.local_size.begin());
    if (std::ranges::count(range.local_size, 0) != 0) {
      require(std::ranges::count(range.global_size, 0) != 0, CL_INVALID_WORK_GROUP_SIZE,
              "a local size is zero");
      range.local_size.fill(0);
    }
  }
  return range;
}

Kernel& unwrap_kernel(const CommandTarget& target, cl_kernel handle) {
  Kernel& kernel = unwrap(handle);
  require(&kernel.context() == &target.context(), CL_INVALID_CONTEXT,
          "the kernel and the queue are of different contexts");
  return kernel;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel_handle, cl_uint dimensions,
                              const size_t* offset, const size_t* global_size,
                              const size_t* local_size, cl_uint wait_count,
                              const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    Kernel& kernel = unwrap_kernel(enqueue, kernel_handle);
    const NDRange range = checked_ndrange(dimensions, offset, global_size, local_size);
    launch(enqueue, CL_COMMAND_NDRANGE_KERNEL, kernel, range);
  });
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel_handle, cl_uint wait_count,
                     const cl_event* wait_list, cl_event* event) {
  return guarded([&] {
    Enqueue enqueue(queue, wait_count, wait_list, event);
    Kernel& kernel = unwrap_kernel(enqueue, kernel_handle);
    launch(enqueue, CL_COMMAND_TASK, kernel, {.local_size = {1, 1, 1}});
  });
}

cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue queue, cl_kernel kernel_handle,
                                         cl_uint dimensions, const size_t* offset,
                                         const size_t* global_size, size_t* suggested) {
  return guarded([&] {
    const CommandTarget target(unwrap(queue));
    const Kernel& kernel = unwrap_kernel(target, kernel_handle);
    const NDRange range = checked_ndrange(dimensions, offset, global_size, nullptr);
    require(suggested != nullptr, CL_INVALID_VALUE, "suggested_local_work_size is null");
    std::copy_n(suggest_local_size(kernel, target.device(), range).begin(), dimensions, suggested);
  });
}

}  // namespace clutch::api
