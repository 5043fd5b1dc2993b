#include "boundary/entry_points.h"
#include "ext/extension.h"

namespace clutch::api {
namespace {

void* find_function(std::string_view name) {
  CLUTCH_OFFER(clGetKernelSubGroupInfoKHR);
  return nullptr;
}

}  // namespace

const Extension extensions::subgroups{
    .name = "cl_khr_subgroups",
    .version = Extension::from_the_compiler,
    .functions = find_function,
};

}  // namespace clutch::api
