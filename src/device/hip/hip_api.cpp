#include "device/hip/hip_api.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <vector>

namespace clutch::hip {
namespace {

constexpr int newest_known_major = 7;

struct Runtime {
  SharedLibrary library;
  int major = 0;
  std::string release;
};

/// Throws unless the library is of a version whose interface is known.
Runtime open_runtime(const std::string& name) {
  const SharedLibrary library(name);
  const auto get_version = library.find<int (*)(int*)>("hipRuntimeGetVersion");
  int version = 0;
  require(get_version && get_version(&version) == VendorApi::success, CL_DEVICE_NOT_FOUND,
          "{} does not give its version, as happens when it finds no GPU", name);
  const int major = version / 10'000'000;
  const int minor = version / 100'000 % 100;
  const std::string release = format("{}.{}.{}", major, minor, version % 100'000);
  require((major == 5 && minor >= 7) || (major > 5 && major <= newest_known_major),
          CL_DEVICE_NOT_FOUND, "{} is HIP {}; Clutch knows 5.7 to {}", name, release,
          newest_known_major);
  return {library, major, release};
}

bool is_loaded(const std::string& name) {
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library) dlclose(library);
  return library != nullptr;
}

/// Returns the libraries to try: first those on LD_LIBRARY_PATH, and then the others, newest first.
/// An old HIP comes last because, even when Clutch refuses it, it leaves its HSA runtime loaded,
/// which keeps a newer HIP from loading. Two runtimes cannot share a process, so a HIP that is
/// loaded already is the only candidate.
std::vector<std::string> candidates() {
  std::vector<std::string> names;
  const char* user_path = std::getenv("LD_LIBRARY_PATH");
  std::istringstream user_folders(user_path ? user_path : "");
  for (std::string folder; std::getline(user_folders, folder, ':');) {
    if (!folder.empty()) names.push_back(folder + "/libamdhip64.so");
  }
  for (const char* suffix : {".10", ".9", ".8", ".7", ".6", ".5", ""}) {
    for (const char* folder : {"/opt/rocm/lib/", ""}) {
      names.push_back(format("{}libamdhip64.so{}", folder, suffix));
    }
  }
  const auto loaded = std::ranges::find_if(names, is_loaded);
  return loaded == names.end() ? names : std::vector{*loaded};
}

Runtime find_runtime() {
  std::string reasons;
  for (const std::string& name : candidates()) {
    try {
      return open_runtime(name);
    } catch (const Error& error) {
      const std::string_view reason = error.what();
      if (reason.starts_with(name + ": cannot open")) continue;
      reasons += format("{}{}", reasons.empty() ? "" : "; ", reason);
    }
  }
  fail(CL_DEVICE_NOT_FOUND, "{}", reasons.empty() ? "libamdhip64.so was not found" : reasons);
}

}  // namespace

Api::Api() {
  const Runtime runtime = find_runtime();
  release = runtime.release;
  properties_layout = runtime.major == 5 ? properties_of_hip5 : properties_since_hip6;

  constexpr const char* needed = "HIP 5.7";
  resolve(runtime.library, properties_layout.symbol, get_device_properties, needed);
  resolve(runtime.library, "hipGetErrorName", get_error_name, needed);
#define CLUTCH_RESOLVE(name, symbol, parameters) resolve(runtime.library, #symbol, name, needed);
  CLUTCH_HIP_FUNCTIONS(CLUTCH_RESOLVE)
#undef CLUTCH_RESOLVE

  int count = 0;
  const int result = init.call(0);
  require(device_get_count.call(&count) != no_device, CL_DEVICE_NOT_FOUND,
          "HIP {} finds no GPU; /dev/kfd and /dev/dri must be open to this user", release);
  if (result != success) raise(init.symbol, result);
}

}  // namespace clutch::hip
