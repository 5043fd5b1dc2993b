#include "cli/replay/platform.h"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/setting_text.h"
#include "base/settings.h"
#include "base/shared_library.h"
#include "capture/folder.h"
#include "cli/installation.h"

namespace clutch::cli {
namespace {

std::string text_of_platform(cl_platform_id platform, cl_platform_info name) {
  std::vector<char> text(1024);
  driver_of(platform).clGetPlatformInfo(platform, name, text.size() - 1, text.data(), nullptr);
  return text.data();
}

cl_platform_id platform_of_library(const std::string& name) {
  const SharedLibrary library(
      name.find('/') == std::string::npos ? name : std::filesystem::absolute(name).string());
  const auto find = library.find<void* (*)(const char*)>("clGetExtensionFunctionAddress");
  const std::vector<cl_platform_id> platforms = list_platforms(
      find ? reinterpret_cast<clGetPlatformIDs_fn>(find("clIcdGetPlatformIDsKHR")) : nullptr);
  require(!platforms.empty(), CL_INVALID_PLATFORM, "{} offers no OpenCL platform", name);
  return platforms.front();
}

cl_platform_id platform_named(const std::string& name) {
  const SharedLibrary loader("libOpenCL.so.1");
  const auto get_platforms = loader.find<clGetPlatformIDs_fn>("clGetPlatformIDs");
  std::string names;
  for (cl_platform_id platform : list_platforms(get_platforms)) {
    const std::string whole = text_of_platform(platform, CL_PLATFORM_NAME);
    if (boost::icontains(whole, name)) return platform;
    names += format("{}'{}'", names.empty() ? "" : ", ", whole);
  }
  fail(CL_INVALID_PLATFORM,
       "no platform's name has '{}' in it, and the loader lists {}. A driver can also be named by "
       "its library or its .icd file",
       name, names.empty() ? "none" : names);
}

cl_platform_id find_platform(const std::string& name) {
  if (SettingText(name).is({"plain"})) setenv("CLUTCH_SPECIALIZE", "never", 1);
  if (SettingText(name).is({"clutch", "plain", ""})) return platform_of_library(library_path());
  if (name.ends_with(".icd")) {
    return platform_of_library(boost::trim_copy(capture::read_file(name)));
  }
  const bool is_file = name.find('/') != std::string::npos || boost::contains(name, ".so");
  return is_file ? platform_of_library(name) : platform_named(name);
}

/// `wanted` is any number of NAME=VALUE, then a platform, and perhaps a colon and a device's index.
cl_device_id find_device(std::string wanted) {
  unsetenv("CLUTCH_CAPTURE");
  for (boost::trim(wanted);; boost::trim(wanted)) {
    const std::string word = wanted.substr(0, wanted.find(' '));
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos || word.find('/') < equals) break;
    setenv(word.substr(0, equals).c_str(), word.substr(equals + 1).c_str(), 1);
    wanted.erase(0, word.size());
  }
  // The process will move to another folder.
  if (const std::string cache = read_settings(std::getenv).cache_dir; !cache.empty()) {
    setenv("CLUTCH_CACHE_DIR", std::filesystem::absolute(cache).c_str(), 1);
  }

  std::optional<std::uint64_t> index;
  if (const std::size_t colon = wanted.rfind(':'); colon != std::string::npos) {
    index = SettingText(std::string_view(wanted).substr(colon + 1)).count();
    if (index) wanted.erase(colon);
  }
  cl_platform_id platform = find_platform(wanted);
  const std::vector<cl_device_id> gpus = devices_of(platform, CL_DEVICE_TYPE_GPU);
  if (!index && !gpus.empty()) return gpus.front();
  const std::vector<cl_device_id> devices = devices_of(platform, CL_DEVICE_TYPE_ALL);
  require(index.value_or(0) < devices.size(), CL_DEVICE_NOT_FOUND,
          "the platform has {} devices, so none with index {}", devices.size(), index.value_or(0));
  return devices[index.value_or(0)];
}

}  // namespace

void check(cl_int code, std::string_view activity) {
  require(code == CL_SUCCESS, code, "{} gives {} ({})", activity, error_name(code), code);
}

OpenPlatform::OpenPlatform(const std::string& wanted)
    : device(find_device(wanted)),
      cl(driver_of(device)),
      context(own("making a context", cl.clCreateContext, cl.clReleaseContext, nullptr, 1, &device,
                  nullptr, nullptr)),
      queue(own("making a queue", cl.clCreateCommandQueue, cl.clReleaseCommandQueue, context.get(),
                device, CL_QUEUE_PROFILING_ENABLE)) {
  cl_platform_id platform = nullptr;
  cl.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
  cl.clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory_size, &memory_size, nullptr);
  description = format("{}, {}, driver {}", text_of_platform(platform, CL_PLATFORM_NAME),
                       text_of(device, CL_DEVICE_NAME), text_of(device, CL_DRIVER_VERSION));
  adapts = text_of_platform(platform, CL_PLATFORM_ICD_SUFFIX_KHR) == "CLUTCH" &&
           read_settings(std::getenv).specializing != Specializing::never;
}

bool OpenPlatform::works() const try {
  cl_int number = 0;
  const auto buffer = own("making a buffer", cl.clCreateBuffer, cl.clReleaseMemObject,
                          context.get(), CL_MEM_READ_WRITE, sizeof number, nullptr);
  return cl.clFinish(queue.get()) == CL_SUCCESS &&
         cl.clEnqueueWriteBuffer(queue.get(), buffer.get(), CL_TRUE, 0, sizeof number, &number, 0,
                                 nullptr, nullptr) == CL_SUCCESS;
} catch (const Error&) {
  return false;
}

std::uint64_t OpenPlatform::duration_of(cl_event event) const {
  const auto time_of = [&](cl_profiling_info moment) {
    cl_ulong time = 0;
    check(cl.clGetEventProfilingInfo(event, moment, sizeof time, &time, nullptr),
          "asking for a launch's time");
    return time;
  };
  return time_of(CL_PROFILING_COMMAND_END) - time_of(CL_PROFILING_COMMAND_START);
}

/// An older driver's table of functions may end before the newer ones.
void OpenPlatform::require_version(std::string_view version, std::string_view feature) const {
  require(text_of(device, CL_DEVICE_VERSION) >= format("OpenCL {}", version), CL_INVALID_OPERATION,
          "{} needs OpenCL {}", feature, version);
}

}  // namespace clutch::cli
