#pragma once

#include <CL/cl.h>

#include <string_view>

#include "boundary/handles.h"
#include "boundary/info.h"
#include "core/capabilities.h"

/// What the core API asks of the table of extensions. Any thread may call these.
namespace clutch::api {

/// The extensions that every kind of device has. Loaders ask for these, so no GPU driver is opened.
NamedVersions platform_extensions();
NamedVersions device_extensions(const DeviceProperties& device);

/// Answers with the names as one string. If the caller has room for at least 1,024 bytes but not
/// for all the names, it gets as many whole names as fit. The specification would have the call
/// fail instead.
void answer_extension_names(const NamedVersions& extensions, const InfoReply& reply);

/// Null if no extension has a function of that name.
void* find_extension_function(std::string_view name);

/// Each of these fails with CL_INVALID_VALUE if none of the object's extensions has the query.
void answer_extension_query(Device& device, cl_device_info name, const InfoReply& reply);
void answer_extension_query(Queue& queue, cl_command_queue_info name, const InfoReply& reply);
void answer_extension_query(Buffer& memory, cl_mem_info name, const InfoReply& reply);

}  // namespace clutch::api
