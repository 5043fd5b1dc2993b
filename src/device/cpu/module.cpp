#include "device/cpu/module.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/error.h"

namespace clutch::cpu {
namespace {

[[noreturn]] void fail_with_errno(const char* call) {
  fail(CL_OUT_OF_RESOURCES, "{}: {}", call, std::generic_category().message(errno));
}

/// A file with no name. What is mapped from it outlives the descriptor.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("clutch-kernels", MFD_CLOEXEC)) {
    if (descriptor_ < 0) fail_with_errno("memfd_create");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  void append(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
      if (written < 0) fail_with_errno("write");
      bytes.remove_prefix(written);
    }
  }

  /// dlopen returns the library that it already has under the same path, and descriptor numbers
  /// are reused. So the path spells a serial number in binary, in steps that lead nowhere.
  std::string unique_path() const {
    static std::atomic<std::uint64_t> serial = 0;
    // A debugger opens this path too, and to it "self" would be its own process.
    std::string path = std::filesystem::canonical("/proc/self").string() + "/fd/";
    for (std::uint64_t bits = ++serial; bits != 0; bits /= 2) path += bits % 2 ? "./" : ".//";
    return path + std::to_string(descriptor_);
  }

 private:
  int descriptor_;
};

}  // namespace

ModuleHandle load_module(std::string_view image) {
  const MemoryFile file;
  file.append(image);
  void* module = dlopen(file.unique_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!module) fail(CL_BUILD_PROGRAM_FAILURE, "cannot load the native code: {}", dlerror());
  return static_cast<ModuleHandle>(module);
}

void unload_module(ModuleHandle module) noexcept { dlclose(module); }

FunctionHandle find_kernel(ModuleHandle module, const std::string& symbol) {
  return static_cast<FunctionHandle>(dlsym(module, symbol.c_str()));
}

}  // namespace clutch::cpu
