#include "boundary/entry_points.h"
#include "ext/extension.h"

namespace clutch::api {
namespace {

void* find_function(std::string_view name) {
  CLUTCH_OFFER_AS(clGetKernelSuggestedLocalWorkSizeKHR, clGetKernelSuggestedLocalWorkSize);
  return nullptr;
}

}  // namespace

const Extension extensions::suggested_local_work_size{
    .name = "cl_khr_suggested_local_work_size",
    .functions = find_function,
};

}  // namespace clutch::api
