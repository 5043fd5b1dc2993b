#include <dlfcn.h>

#include <algorithm>

#include "base/shared_library.h"
#include "cli/dispatch.h"
#include "cli/doctor.h"
#include "cli/installation.h"

namespace clutch::cli {
namespace {

using enum Finding::Status;

std::vector<cl_platform_id> list_platforms(const SharedLibrary& loader) {
  const auto get_platforms = loader.find<cl_api_clGetPlatformIDs>("clGetPlatformIDs");
  cl_uint count = 0;
  if (!get_platforms || get_platforms(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  check(get_platforms(count, platforms.data(), nullptr));
  return platforms;
}

std::filesystem::path file_of(cl_platform_id platform) {
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(driver_of(platform).clGetPlatformInfo), &library);
  return library.dli_fname ? std::filesystem::weakly_canonical(library.dli_fname) : "";
}

}  // namespace

void check_loader(Findings& findings, const std::vector<std::string>& gpus) {
  std::vector<cl_platform_id> platforms;
  try {
    platforms = list_platforms(SharedLibrary("libOpenCL.so.1"));
  } catch (const Error& error) {
    return findings.push_back(
        {"loader", trouble, error.what(),
         "Install an OpenCL loader: the package ocl-icd-libopencl1, or ocl-icd."});
  }
  findings.push_back({"loader", ok, "libOpenCL.so.1"});

  const std::filesystem::path ours = std::filesystem::weakly_canonical(library_path());
  if (std::erase_if(platforms, [&](cl_platform_id each) { return file_of(each) == ours; }) == 0) {
    return findings.push_back(
        {"registration", note,
         "programs find this Clutch only through `clutch run` or `clutch env`",
         format("To offer it to all: echo {} | sudo tee /etc/OpenCL/vendors/clutch.icd",
                shell_word(ours.string()))});
  }
  findings.push_back({"registration", ok, "the loader lists Clutch"});
  for (cl_platform_id other : platforms) {
    for (cl_device_id device : devices_of(other, CL_DEVICE_TYPE_GPU)) {
      const std::string name = text_of(device, CL_DEVICE_NAME);
      if (std::ranges::count(gpus, name) == 0) continue;
      findings.push_back(
          {"registration", trouble,
           format("{} is listed twice: {} offers it too", name, file_of(other).string()),
           "Use `clutch run` or `clutch env`, or move that driver's file out of "
           "/etc/OpenCL/vendors."});
      break;
    }
  }
}

}  // namespace clutch::cli
