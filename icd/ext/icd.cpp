#include "boundary/entry_points.h"
#include "ext/extension.h"

namespace clutch::api {
namespace {

void* find_function(std::string_view name) {
  CLUTCH_OFFER_AS(clIcdGetPlatformIDsKHR, clGetPlatformIDs);
  // ocl-icd asks for this core function here.
  CLUTCH_OFFER(clGetPlatformInfo);
  return nullptr;
}

}  // namespace

const Extension extensions::icd{
    .name = "cl_khr_icd",
    .functions = find_function,
};

}  // namespace clutch::api
