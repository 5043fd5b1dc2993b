#include "abi/language.h"

#include <algorithm>
#include <array>

namespace clutch {
namespace {

constexpr std::uint32_t version(std::uint32_t major, std::uint32_t minor = 0) {
  return major << 22 | minor << 12;
}

constexpr std::array common_extensions = std::to_array<LanguageOption>({
    {"cl_ext_float_atomics", version(1)},
    {"cl_khr_3d_image_writes", version(1)},
    {"cl_khr_byte_addressable_store", version(1)},
    {"cl_khr_depth_images", version(1)},
    {"cl_khr_extended_bit_ops", version(1)},
    {"cl_khr_fp16", version(1)},
    {"cl_khr_fp64", version(1)},
    {"cl_khr_global_int32_base_atomics", version(1)},
    {"cl_khr_global_int32_extended_atomics", version(1)},
    {"cl_khr_image2d_from_buffer", version(1)},
    {"cl_khr_int64_base_atomics", version(1)},
    {"cl_khr_int64_extended_atomics", version(1)},
    {"cl_khr_integer_dot_product", version(2)},
    {"cl_khr_kernel_clock", version(1)},
    {"cl_khr_local_int32_base_atomics", version(1)},
    {"cl_khr_local_int32_extended_atomics", version(1)},
    {"cl_khr_srgb_image_writes", version(1)},
    {"cl_khr_subgroup_ballot", version(1)},
    {"cl_khr_subgroup_clustered_reduce", version(1)},
    {"cl_khr_subgroup_extended_types", version(1)},
    {"cl_khr_subgroup_non_uniform_arithmetic", version(1)},
    {"cl_khr_subgroup_non_uniform_vote", version(1)},
    {"cl_khr_subgroup_rotate", version(1)},
    {"cl_khr_subgroup_shuffle", version(1)},
    {"cl_khr_subgroup_shuffle_relative", version(1)},
});

/// cl_khr_subgroups promises that sub-groups progress independently, which `__opencl_c_subgroups`
/// alone does not. The CPU cannot promise that, as it runs a group's work-items one after another.
constexpr std::array gpu_only_extensions = std::to_array<LanguageOption>({
    {"cl_khr_subgroups", version(1)},
});

constexpr std::array nvidia_extensions = std::to_array<LanguageOption>({
    {"cl_nv_compiler_options", version(1)},
    {"cl_nv_pragma_unroll", version(1)},
});

constexpr std::array features = std::to_array<LanguageOption>({
    {"__opencl_c_3d_image_writes", version(3)},
    {"__opencl_c_atomic_order_acq_rel", version(3)},
    {"__opencl_c_atomic_order_seq_cst", version(3)},
    {"__opencl_c_atomic_scope_device", version(3)},
    {"__opencl_c_ext_fp16_global_atomic_add", version(3)},
    {"__opencl_c_ext_fp16_global_atomic_load_store", version(3)},
    {"__opencl_c_ext_fp16_global_atomic_min_max", version(3)},
    {"__opencl_c_ext_fp16_local_atomic_add", version(3)},
    {"__opencl_c_ext_fp16_local_atomic_load_store", version(3)},
    {"__opencl_c_ext_fp16_local_atomic_min_max", version(3)},
    {"__opencl_c_ext_fp32_global_atomic_add", version(3)},
    {"__opencl_c_ext_fp32_global_atomic_min_max", version(3)},
    {"__opencl_c_ext_fp32_local_atomic_add", version(3)},
    {"__opencl_c_ext_fp32_local_atomic_min_max", version(3)},
    {"__opencl_c_ext_fp64_global_atomic_add", version(3)},
    {"__opencl_c_ext_fp64_global_atomic_min_max", version(3)},
    {"__opencl_c_ext_fp64_local_atomic_add", version(3)},
    {"__opencl_c_ext_fp64_local_atomic_min_max", version(3)},
    {"__opencl_c_fp64", version(3)},
    {"__opencl_c_generic_address_space", version(3)},
    {"__opencl_c_images", version(3)},
    {"__opencl_c_int64", version(3)},
    {"__opencl_c_integer_dot_product_input_4x8bit", version(3)},
    {"__opencl_c_integer_dot_product_input_4x8bit_packed", version(3)},
    {"__opencl_c_kernel_clock_scope_device", version(3)},
    {"__opencl_c_kernel_clock_scope_sub_group", version(3)},
    {"__opencl_c_kernel_clock_scope_work_group", version(3)},
    {"__opencl_c_program_scope_global_variables", version(3)},
    {"__opencl_c_read_write_images", version(3)},
    {"__opencl_c_subgroups", version(3)},
    {"__opencl_c_work_group_collective_functions", version(3)},
});

template <std::size_t First, std::size_t Second>
constexpr auto join(const std::array<LanguageOption, First>& first,
                    const std::array<LanguageOption, Second>& second) {
  std::array<LanguageOption, First + Second> all{};
  std::ranges::copy(second, std::ranges::copy(first, all.begin()).out);
  return all;
}

constexpr auto gpu_extensions = join(common_extensions, gpu_only_extensions);
constexpr auto nvptx_extensions = join(gpu_extensions, nvidia_extensions);

}  // namespace

std::span<const LanguageOption> language_extensions(TargetFamily family) {
  if (family == TargetFamily::nvptx) return nvptx_extensions;
  if (family == TargetFamily::amdgcn) return gpu_extensions;
  return common_extensions;
}

std::span<const LanguageOption> language_features() { return features; }

bool language_has(TargetFamily family, std::string_view name) {
  return std::ranges::count(language_extensions(family), name, &LanguageOption::name) != 0 ||
         std::ranges::count(language_features(), name, &LanguageOption::name) != 0;
}

}  // namespace clutch
