#pragma once

#include <string_view>

namespace clutch::api {

/// Returns the clEnqueue* function of cl_intel_unified_shared_memory that has this name, or null.
void* find_usm_command_function(std::string_view name);

}  // namespace clutch::api
