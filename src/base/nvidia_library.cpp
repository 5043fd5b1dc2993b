#include "base/nvidia_library.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/error.h"

namespace clutch {

SharedLibrary open_nvidia_library(const std::string& name, const std::string& wsl_folder) try {
  return SharedLibrary(name);
} catch (const Error&) {
  const std::string path = wsl_folder + '/' + name;
  if (access(path.c_str(), F_OK) != 0) throw;
  // NVIDIA's libraries reach Windows through libdxcore, and find it by name once it is open.
  dlopen((wsl_folder + "/libdxcore.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  return SharedLibrary(path);
}

}  // namespace clutch
