#pragma once

#include <string>

#include "base/shared_library.h"

namespace clutch {

/// The folder in which WSL2 exposes the libraries of the driver that is installed in Windows.
constexpr const char* wsl_library_folder = "/usr/lib/wsl/lib";

/// Opens a library of NVIDIA's driver from the library path, or else from WSL2's folder, which not
/// every distribution puts on that path. Throws an Error with the dynamic loader's reason.
SharedLibrary open_nvidia_library(const std::string& name,
                                  const std::string& wsl_folder = wsl_library_folder);

}  // namespace clutch
