#pragma once

#include <CL/cl.h>

#include "boundary/info.h"
#include "device/device.h"

/// clGetDeviceInfo's queries, by subject. Each function answers those of its own subject and hands
/// any other to the next; the last one fails.
namespace clutch::api {

void answer_pointer_query(Device& device, cl_device_info name, const InfoReply& reply);
void answer_identity_query(Device& device, cl_device_info name, const InfoReply& reply);
void answer_limit_query(Device& device, cl_device_info name, const InfoReply& reply);
void answer_command_buffer_query(Device& device, cl_device_info name, const InfoReply& reply);
void answer_language_query(const Device& device, cl_device_info name, const InfoReply& reply);
void answer_image_query(const Device& device, cl_device_info name, const InfoReply& reply);
void answer_absent_feature_query(const Device& device, cl_device_info name, const InfoReply& reply);
void answer_vendor_query(const Device& device, cl_device_info name, const InfoReply& reply);
/// This one is given only its own queries.
void answer_spirv_query(const Device& device, cl_device_info name, const InfoReply& reply);
void answer_amd_query(const Device& device, const AmdProperties& amd, cl_device_info name,
                      const InfoReply& reply);

}  // namespace clutch::api
