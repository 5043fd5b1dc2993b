#include "abi/language.h"

#include <algorithm>
#include <array>

namespace clutch {
namespace {

constexpr std::uint32_t version(std::uint32_t major, std::uint32_t minor = 0) {
  return major << 22 | minor << 12;
}

constexpr std::array common_extensions = std::to_array<LanguageOption>({
    {"cl_khr_byte_addressable_store", version(1)},
    {"cl_khr_fp64", version(1)},
    {"cl_khr_global_int32_base_atomics", version(1)},
    {"cl_khr_global_int32_extended_atomics", version(1)},
    {"cl_khr_int64_base_atomics", version(1)},
    {"cl_khr_int64_extended_atomics", version(1)},
    {"cl_khr_local_int32_base_atomics", version(1)},
    {"cl_khr_local_int32_extended_atomics", version(1)},
});

constexpr std::array nvidia_extensions = std::to_array<LanguageOption>({
    {"cl_nv_compiler_options", version(1)},
    {"cl_nv_pragma_unroll", version(1)},
});

constexpr std::array features = std::to_array<LanguageOption>({
    {"__opencl_c_fp64", version(3)},
    {"__opencl_c_generic_address_space", version(3)},
    {"__opencl_c_int64", version(3)},
    {"__opencl_c_program_scope_global_variables", version(3)},
});

constexpr auto nvptx_extensions = [] {
  std::array<LanguageOption, common_extensions.size() + nvidia_extensions.size()> all{};
  std::ranges::copy(nvidia_extensions, std::ranges::copy(common_extensions, all.begin()).out);
  return all;
}();

}  // namespace

std::span<const LanguageOption> language_extensions(TargetFamily family) {
  if (family == TargetFamily::nvptx) return nvptx_extensions;
  return common_extensions;
}

std::span<const LanguageOption> language_features(TargetFamily /*family*/) { return features; }

bool language_has(TargetFamily family, std::string_view name) {
  return std::ranges::count(language_extensions(family), name, &LanguageOption::name) != 0 ||
         std::ranges::count(language_features(family), name, &LanguageOption::name) != 0;
}

}  // namespace clutch
