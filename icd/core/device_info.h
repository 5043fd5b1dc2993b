#pragma once

#include <CL/cl.h>

#include "boundary/info.h"
#include "device/device.h"

/// Groups of core clGetDeviceInfo queries that have a file of their own. Each function answers the
/// queries of its group, and leaves `reply` untouched for any other.
namespace clutch::api {

void answer_language_query(Device& device, cl_device_info name, const InfoReply& reply);
void answer_image_query(Device& device, cl_device_info name, const InfoReply& reply);

/// The properties that a queue may have on any device.
constexpr cl_command_queue_properties host_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

}  // namespace clutch::api
