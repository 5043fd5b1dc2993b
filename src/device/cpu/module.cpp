#include "device/cpu/module.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/descriptor.h"
#include "base/error.h"

namespace clutch::cpu {
namespace {

/// Returns a path to the file that no other loaded module has. dlopen returns the library that it
/// already has under the same path, and descriptor numbers are reused. So the path spells out the
/// inode number in binary, with "./" for 1 and ".//" for 0. A counter would not be unique, because
/// a process can hold two copies of this code.
std::string unique_path(const Descriptor& file) {
  struct stat status{};
  if (fstat(file.number(), &status) != 0) fail_with_errno("fstat");
  // "self" is resolved here, because a debugger opens this path too, and would find its
  // own process there.
  std::string path = std::filesystem::canonical("/proc/self").string() + "/fd/";
  for (ino_t bits = status.st_ino; bits != 0; bits /= 2) path += bits % 2 ? "./" : ".//";
  return path + std::to_string(file.number());
}

}  // namespace

ModuleHandle load_module(std::string_view image) {
  // What is mapped from the file outlives the descriptor.
  const Descriptor file(memfd_create("clutch-kernels", MFD_CLOEXEC));
  if (!file) fail_with_errno("memfd_create");
  file.write(image);
  void* module = dlopen(unique_path(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!module) fail(CL_BUILD_PROGRAM_FAILURE, "cannot load the native code: {}", dlerror());
  return static_cast<ModuleHandle>(module);
}

void unload_module(ModuleHandle module) noexcept { dlclose(module); }

FunctionHandle find_kernel(ModuleHandle module, const std::string& symbol) {
  return static_cast<FunctionHandle>(dlsym(module, symbol.c_str()));
}

}  // namespace clutch::cpu
