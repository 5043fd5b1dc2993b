#include "ext/extension_functions.h"

#include <initializer_list>

#include "boundary/entry_points.h"

namespace clutch::api {

void* find_extension_function(std::string_view name) {
  if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(api::clGetPlatformIDs);
  if (name == "clCreateProgramWithILKHR")
    return reinterpret_cast<void*>(api::clCreateProgramWithIL);
  if (name == "clGetKernelSuggestedLocalWorkSizeKHR") {
    return reinterpret_cast<void*>(api::clGetKernelSuggestedLocalWorkSize);
  }
  for (const auto find :
       {find_usm_function, find_usm_command_function, find_kernel_pointer_function,
        find_native_function, find_command_buffer_function, find_recording_function,
        find_image_recording_function}) {
    if (void* function = find(name)) return function;
  }
  // ocl-icd asks for this core function here.
  CLUTCH_OFFER(clGetPlatformInfo);
  CLUTCH_OFFER(clGetKernelSubGroupInfoKHR);
  return nullptr;
}

}  // namespace clutch::api
