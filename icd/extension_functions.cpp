#include "extension_functions.h"

#include "entry_points.h"

namespace clutch::api {

void* find_extension_function(std::string_view name) {
  if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(api::clGetPlatformIDs);
  if (name == "clCreateProgramWithILKHR")
    return reinterpret_cast<void*>(api::clCreateProgramWithIL);
  if (name == "clGetKernelSuggestedLocalWorkSizeKHR") {
    return reinterpret_cast<void*>(api::clGetKernelSuggestedLocalWorkSize);
  }
  // ocl-icd asks for this core function here.
  CLUTCH_OFFER(clGetPlatformInfo);
  CLUTCH_OFFER(clGetKernelSubGroupInfoKHR);
  return find_command_buffer_function(name);
}

}  // namespace clutch::api
