#pragma once

#include <CL/cl.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abi/language.h"
#include "abi/spirv.h"
#include "device/properties.h"

/// What the platform and its devices say that they are, and offer.
namespace clutch::api {

inline cl_version opencl_version() { return CL_MAKE_VERSION(3, opencl_minor_version(), 0); }
constexpr std::string_view clutch_version = "Clutch " CLUTCH_VERSION;

using NamedVersions = std::vector<cl_name_version>;

NamedVersions named_versions(std::span<const LanguageOption> options);

/// The names with spaces between them.
std::string names_of(const NamedVersions& list);

/// Those that every device has, whatever its compiler implements.
NamedVersions platform_extensions();
NamedVersions device_extensions(const DeviceProperties& device);

/// Whether the device's OpenCL C has this extension or feature.
inline bool speaks(const DeviceProperties& device, std::string_view name) {
  return language_has(device.target.family, name);
}

inline bool has_sub_groups(const DeviceProperties& device) {
  return speaks(device, "__opencl_c_subgroups");
}

}  // namespace clutch::api
