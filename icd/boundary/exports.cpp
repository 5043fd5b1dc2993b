#include "boundary/entry_points.h"

// These are the only functions that a loader looks up by name. It reaches all others through the
// dispatch table.
extern "C" {

[[gnu::visibility("default")]] cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries,
                                                             cl_platform_id* platforms,
                                                             cl_uint* num_platforms) {
  return clutch::api::clGetPlatformIDs(num_entries, platforms, num_platforms);
}

[[gnu::visibility("default")]] cl_int clGetPlatformInfo(cl_platform_id platform,
                                                        cl_platform_info param_name,
                                                        size_t param_value_size, void* param_value,
                                                        size_t* param_value_size_ret) {
  return clutch::api::clGetPlatformInfo(platform, param_name, param_value_size, param_value,
                                        param_value_size_ret);
}

[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* func_name) {
  return clutch::api::clGetExtensionFunctionAddress(func_name);
}

}  // extern "C"
