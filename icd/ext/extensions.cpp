#include "ext/extensions.h"

#include <algorithm>
#include <array>

namespace clutch::api {
namespace {

constexpr cl_version first_version = CL_MAKE_VERSION(1, 0, 0);

constexpr std::array runtime_extensions = std::to_array<LanguageOption>({
    {"cl_clutch_native", first_version},
    {"cl_ext_buffer_device_address", CL_MAKE_VERSION(1, 0, 2)},
    {"cl_intel_unified_shared_memory", CL_MAKE_VERSION(1, 1, 0)},
    {"cl_khr_command_buffer", CL_MAKE_VERSION(0, 9, 8)},
    {"cl_khr_device_uuid", first_version},
    {"cl_khr_extended_versioning", first_version},
    {"cl_khr_icd", first_version},
    {"cl_khr_suggested_local_work_size", first_version},
});

constexpr std::array spirv_extensions = std::to_array<LanguageOption>({
    {"cl_khr_il_program", first_version},
    {"cl_khr_spirv_linkonce_odr", first_version},
    {"cl_khr_spirv_no_integer_wrap_decoration", first_version},
    {"cl_khr_spirv_queries", first_version},
});

}  // namespace

NamedVersions named_versions(std::span<const LanguageOption> options) {
  NamedVersions list;
  for (const LanguageOption& option : options) {
    cl_name_version& entry = list.emplace_back(cl_name_version{.version = option.version});
    option.name.copy(entry.name, sizeof entry.name - 1);
  }
  return list;
}

std::string names_of(const NamedVersions& list) {
  std::string names;
  for (const cl_name_version& entry : list)
    names.append(names.empty() ? "" : " ").append(entry.name);
  return names;
}

NamedVersions platform_extensions() { return named_versions(runtime_extensions); }

NamedVersions device_extensions(const DeviceProperties& device) {
  const std::span<const LanguageOption> language = language_extensions(device.target.family);
  std::vector<LanguageOption> all(language.begin(), language.end());
  all.insert(all.end(), runtime_extensions.begin(), runtime_extensions.end());
  if (takes_spirv()) all.insert(all.end(), spirv_extensions.begin(), spirv_extensions.end());
  if (device.pci) all.push_back({"cl_khr_pci_bus_info", first_version});
  if (device.amd) all.push_back({"cl_amd_device_attribute_query", first_version});
  if (device.nvidia) all.push_back({"cl_nv_device_attribute_query", first_version});
  std::ranges::sort(all, {}, &LanguageOption::name);
  return named_versions(all);
}

}  // namespace clutch::api
