#include "base/shared_library.h"

#include <dlfcn.h>

#include "base/error.h"

namespace clutch {

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (!handle_) fail(CL_DEVICE_NOT_FOUND, "{}", dlerror());
}

void* SharedLibrary::address(const char* symbol) const { return dlsym(handle_, symbol); }

}  // namespace clutch
