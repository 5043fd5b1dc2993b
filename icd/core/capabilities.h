#pragma once

#include <CL/cl.h>

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "abi/language.h"
#include "device/properties.h"

/// The versions and features that the platform and its devices report.
namespace clutch::api {

inline cl_version opencl_version() { return CL_MAKE_VERSION(3, 1, 0); }

/// The version string of the platform or of a device. It leaves out Clutch's release number,
/// because applications search the string for old OpenCL versions, such as "1.0".
std::string version_string(std::string_view infix = "");

using NamedVersions = std::vector<cl_name_version>;

NamedVersions named_versions(std::span<const LanguageOption> options);

/// Joins the names with spaces, and stops before the first name that would exceed `max_length`.
std::string names_of(const NamedVersions& list, std::size_t max_length = SIZE_MAX);

/// Whether the device's OpenCL C has this extension or feature.
inline bool speaks(const DeviceProperties& device, std::string_view name) {
  return language_has(device.target.family, name);
}

inline bool has_sub_groups(const DeviceProperties& device) {
  return speaks(device, "__opencl_c_subgroups");
}

/// Combines the bits of those listed features that the device has.
cl_bitfield bits_for(const DeviceProperties& device,
                     std::initializer_list<std::pair<std::string_view, cl_bitfield>> features);

/// The answer to CL_DRIVER_VERSION. Applications parse the start of this string, and use all of it
/// as a key for their caches.
std::string driver_version(const DeviceProperties& device);

}  // namespace clutch::api
