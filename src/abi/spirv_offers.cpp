#include "abi/spirv_offers.h"

#include <array>
#include <string_view>

#include "abi/language.h"

// SPIR-V is compiled to calls of OpenCL C's builtins, so a device offers the same features in both.
namespace clutch {
namespace {

template <class T>
struct Offer {
  T what;
  /// The OpenCL C extension or feature that the device must have, if any.
  std::string_view needs;
};

constexpr std::array capabilities = std::to_array<Offer<std::uint32_t>>({
    {4, ""},                                         // Addresses
    {5, ""},                                         // Linkage
    {6, ""},                                         // Kernel
    {7, ""},                                         // Vector16
    {8, ""},                                         // Float16Buffer
    {11, ""},                                        // Int64
    {22, ""},                                        // Int16
    {39, ""},                                        // Int8
    {71, ""},                                        // UniformDecoration
    {5629, ""},                                      // ExpectAssumeKHR
    {5837, ""},                                      // FPFastMathModeINTEL
    {5910, ""},                                      // MemoryAccessAliasingINTEL
    {6115, ""},                                      // BFloat16ConversionINTEL
    {9, "cl_khr_fp16"},                              // Float16
    {10, "cl_khr_fp64"},                             // Float64
    {12, "cl_khr_int64_base_atomics"},               // Int64Atomics
    {38, "__opencl_c_generic_address_space"},        // GenericPointer
    {18, "__opencl_c_subgroups"},                    // Groups
    {58, "__opencl_c_subgroups"},                    // SubgroupDispatch
    {6400, "__opencl_c_subgroups"},                  // GroupUniformArithmeticKHR
    {5568, "__opencl_c_subgroups"},                  // SubgroupShuffleINTEL
    {5569, "__opencl_c_subgroups"},                  // SubgroupBufferBlockIOINTEL
    {5570, "__opencl_c_images"},                     // SubgroupImageBlockIOINTEL
    {13, "__opencl_c_images"},                       // ImageBasic
    {20, "__opencl_c_images"},                       // LiteralSampler
    {43, "__opencl_c_images"},                       // Sampled1D
    {44, "__opencl_c_images"},                       // Image1D
    {46, "__opencl_c_images"},                       // SampledBuffer
    {47, "__opencl_c_images"},                       // ImageBuffer
    {14, "__opencl_c_read_write_images"},            // ImageReadWrite
    {61, "cl_khr_subgroup_non_uniform_vote"},        // GroupNonUniform
    {62, "cl_khr_subgroup_non_uniform_vote"},        // GroupNonUniformVote
    {63, "cl_khr_subgroup_non_uniform_arithmetic"},  // GroupNonUniformArithmetic
    {64, "cl_khr_subgroup_ballot"},                  // GroupNonUniformBallot
    {65, "cl_khr_subgroup_shuffle"},                 // GroupNonUniformShuffle
    {66, "cl_khr_subgroup_shuffle_relative"},        // GroupNonUniformShuffleRelative
    {67, "cl_khr_subgroup_clustered_reduce"},        // GroupNonUniformClustered
    {6026, "cl_khr_subgroup_rotate"},                // GroupNonUniformRotateKHR
    {6025, "cl_khr_extended_bit_ops"},               // BitInstructions
    {6019, "cl_khr_integer_dot_product"},            // DotProduct
    {6017, "cl_khr_integer_dot_product"},            // DotProductInput4x8Bit
    {6018, "cl_khr_integer_dot_product"},            // DotProductInput4x8BitPacked
    {5055, "cl_khr_kernel_clock"},                   // ShaderClockKHR
    {6095, "cl_ext_float_atomics"},                  // AtomicFloat16AddEXT
    {6033, "cl_ext_float_atomics"},                  // AtomicFloat32AddEXT
    {6034, "cl_ext_float_atomics"},                  // AtomicFloat64AddEXT
    {5616, "cl_ext_float_atomics"},                  // AtomicFloat16MinMaxEXT
    {5612, "cl_ext_float_atomics"},                  // AtomicFloat32MinMaxEXT
    {5613, "cl_ext_float_atomics"},                  // AtomicFloat64MinMaxEXT
});

constexpr std::array extensions = std::to_array<Offer<const char*>>({
    {"SPV_EXT_shader_atomic_float16_add", "cl_ext_float_atomics"},
    {"SPV_EXT_shader_atomic_float_add", "cl_ext_float_atomics"},
    {"SPV_EXT_shader_atomic_float_min_max", "cl_ext_float_atomics"},
    {"SPV_INTEL_bfloat16_conversion", ""},
    {"SPV_INTEL_fp_fast_math_mode", ""},
    {"SPV_INTEL_memory_access_aliasing", ""},
    {"SPV_INTEL_subgroups", "__opencl_c_subgroups"},
    {"SPV_KHR_bit_instructions", "cl_khr_extended_bit_ops"},
    {"SPV_KHR_expect_assume", ""},
    {"SPV_KHR_integer_dot_product", "cl_khr_integer_dot_product"},
    {"SPV_KHR_linkonce_odr", ""},
    {"SPV_KHR_no_integer_wrap_decoration", ""},
    {"SPV_KHR_shader_clock", "cl_khr_kernel_clock"},
    {"SPV_KHR_subgroup_rotate", "cl_khr_subgroup_rotate"},
    {"SPV_KHR_uniform_group_instructions", "__opencl_c_subgroups"},
});

template <class T, std::size_t count>
std::vector<T> offered(const std::array<Offer<T>, count>& offers, TargetFamily family) {
  std::vector<T> list;
  for (const Offer<T>& offer : offers) {
    if (offer.needs.empty() || language_has(family, offer.needs)) list.push_back(offer.what);
  }
  return list;
}

}  // namespace

std::vector<std::uint32_t> spirv_capabilities(TargetFamily family) {
  return offered(capabilities, family);
}

std::vector<const char*> spirv_extensions(TargetFamily family) {
  return offered(extensions, family);
}

}  // namespace clutch
