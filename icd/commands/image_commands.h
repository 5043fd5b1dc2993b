#pragma once

#include <CL/cl.h>

#include <memory>

#include "commands/enqueue.h"
#include "queue/operation.h"

/// The image commands that can be enqueued or recorded. Each checks its arguments as its
/// clEnqueue* call must.
namespace clutch::api {

std::unique_ptr<Operation> copy_image_command(const CommandTarget& target, cl_mem source,
                                              cl_mem destination, const size_t* source_origin,
                                              const size_t* destination_origin,
                                              const size_t* region);

std::unique_ptr<Operation> copy_image_to_buffer_command(const CommandTarget& target, cl_mem image,
                                                        cl_mem buffer, const size_t* origin,
                                                        const size_t* region, size_t offset);

std::unique_ptr<Operation> copy_buffer_to_image_command(const CommandTarget& target, cl_mem buffer,
                                                        cl_mem image, size_t offset,
                                                        const size_t* origin, const size_t* region);

std::unique_ptr<Operation> fill_image_command(const CommandTarget& target, cl_mem image,
                                              const void* color, const size_t* origin,
                                              const size_t* region);

}  // namespace clutch::api
