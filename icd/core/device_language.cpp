#include <array>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "base/align.h"
#include "base/format.h"
#include "boundary/newer_headers.h"
#include "core/device_info.h"
#include "ext/extensions.h"

// Every capability here follows from the compiler's lists in abi/language.h.
namespace clutch::api {
namespace {

/// CL_DEVICE_OPENCL_C_VERSION stays at 1.2, because 2.0 would promise pipes and device enqueue.
constexpr std::array language_versions = std::to_array<LanguageOption>({
    {"OpenCL C", CL_MAKE_VERSION(1, 0, 0)},
    {"OpenCL C", CL_MAKE_VERSION(1, 1, 0)},
    {"OpenCL C", CL_MAKE_VERSION(1, 2, 0)},
    {"OpenCL C", CL_MAKE_VERSION(3, 0, 0)},
    {"OpenCL C", CL_MAKE_VERSION(3, 1, 0)},
});

constexpr size_t global_variable_size = 16 * mebibyte;

constexpr cl_device_fp_config ieee_754 = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST |
                                         CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;

/// The bits whose feature the device has.
cl_bitfield bits_for(const DeviceProperties& device,
                     std::initializer_list<std::pair<std::string_view, cl_bitfield>> features) {
  cl_bitfield bits = 0;
  for (const auto& [name, bit] : features) bits |= speaks(device, name) ? bit : 0;
  return bits;
}

cl_device_atomic_capabilities atomic_capabilities(const DeviceProperties& device) {
  return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
         bits_for(device,
                  {{"__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL},
                   {"__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST},
                   {"__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE},
                   {"__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES}});
}

cl_bitfield float_atomics(const DeviceProperties& device, std::string_view type) {
  auto feature = [&](std::string_view space, std::string_view operation) {
    return format("__opencl_c_ext_{}_{}_atomic_{}", type, space, operation);
  };
  return bits_for(device,
                  {{feature("global", "load_store"), CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT},
                   {feature("global", "add"), CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT},
                   {feature("global", "min_max"), CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT},
                   {feature("local", "load_store"), CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT},
                   {feature("local", "add"), CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT},
                   {feature("local", "min_max"), CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT}});
}

/// NVIDIA's dp4a, from compute capability 6.1, takes any mix of signs and does not saturate.
cl_device_integer_dot_product_acceleration_properties_khr dot_product_acceleration(
    const DeviceProperties& device) {
  const cl_bool dp4a =
      device.nvidia && 10 * device.nvidia->compute_major + device.nvidia->compute_minor >= 61;
  return {.signed_accelerated = dp4a,
          .unsigned_accelerated = dp4a,
          .mixed_signedness_accelerated = dp4a};
}

/// These queries exist only with their extensions.
void answer_extension_query(const Device& device, cl_device_info name, const InfoReply& reply) {
  const DeviceProperties& facts = device.properties();
  auto belongs_to = [&](std::string_view extension) {
    if (!speaks(facts, extension)) fail_unknown_query(name);
  };
  switch (name) {
    case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT:
      belongs_to("cl_ext_float_atomics");
      return reply.value<cl_bitfield>(float_atomics(facts, "fp32"));
    case CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT:
      belongs_to("cl_ext_float_atomics");
      return reply.value<cl_bitfield>(float_atomics(facts, "fp64"));
    case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT:
      belongs_to("cl_ext_float_atomics");
      return reply.value<cl_bitfield>(float_atomics(facts, "fp16"));
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
      belongs_to("cl_khr_integer_dot_product");
      return reply.value<cl_bitfield>(
          bits_for(facts, {{"__opencl_c_integer_dot_product_input_4x8bit",
                            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR},
                           {"__opencl_c_integer_dot_product_input_4x8bit_packed",
                            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR}}));
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
      belongs_to("cl_khr_integer_dot_product");
      return reply.value<cl_device_integer_dot_product_acceleration_properties_khr>(
          dot_product_acceleration(facts));
    case CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR:
      belongs_to("cl_khr_kernel_clock");
      return reply.value<cl_bitfield>(bits_for(
          facts, {{"__opencl_c_kernel_clock_scope_device", CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR},
                  {"__opencl_c_kernel_clock_scope_work_group",
                   CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR},
                  {"__opencl_c_kernel_clock_scope_sub_group",
                   CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR}}));
    default:
      return answer_image_query(device, name, reply);
  }
}

}  // namespace

void answer_language_query(const Device& device, cl_device_info name, const InfoReply& reply) {
  const DeviceProperties& facts = device.properties();
  switch (name) {
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply.string("OpenCL C 1.2 Clutch");
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
      return reply.value<cl_version>(CL_MAKE_VERSION(1, 2, 0));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return reply.array(named_versions(
          std::span(language_versions).first(language_versions.size() - (takes_spirv() ? 0 : 1))));
    case CL_DEVICE_OPENCL_C_FEATURES:
      return reply.array(named_versions(language_features()));
    case CL_DEVICE_IL_VERSION:
    case CL_DEVICE_ILS_WITH_VERSION:
    case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR:
    case CL_DEVICE_SPIRV_EXTENSIONS_KHR:
    case CL_DEVICE_SPIRV_CAPABILITIES_KHR:
      return answer_spirv_query(device, name, reply);

    // Work-items are scalar on every device: a GPU's lanes are its vectors.
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
      return reply.value<cl_uint>(1);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
      return reply.value<cl_uint>(speaks(facts, "cl_khr_fp64") ? 1 : 0);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
      return reply.value<cl_uint>(speaks(facts, "cl_khr_fp16") ? 1 : 0);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return reply.value<cl_device_fp_config>(ieee_754 | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    case CL_DEVICE_DOUBLE_FP_CONFIG:
      return reply.value<cl_device_fp_config>(bits_for(facts, {{"cl_khr_fp64", ieee_754}}));
    case CL_DEVICE_HALF_FP_CONFIG:
      return reply.value<cl_device_fp_config>(bits_for(facts, {{"cl_khr_fp16", ieee_754}}));

    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
      return reply.value<cl_device_atomic_capabilities>(atomic_capabilities(facts));
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return reply.value<cl_device_atomic_capabilities>(atomic_capabilities(facts) |
                                                        CL_DEVICE_ATOMIC_ORDER_ACQ_REL);
    // Zero means each type's own size.
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
      return reply.value<cl_uint>(0);

    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
      return reply.value<cl_uint>(
          has_sub_groups(facts) ? divide_up(facts.max_group_size, facts.simd_width) : 0);
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
      // In OpenCL 3.0, this promise is what the extension adds to the feature.
      return reply.value<cl_bool>(speaks(facts, "cl_khr_subgroups"));
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
      // Partial groups are launches of their own, which any device can run.
      return reply.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
      return reply.value<cl_bool>(speaks(facts, "__opencl_c_work_group_collective_functions"));
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
      return reply.value<cl_bool>(speaks(facts, "__opencl_c_generic_address_space"));
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return reply.value<size_t>(
          speaks(facts, "__opencl_c_program_scope_global_variables") ? global_variable_size : 0);
    default:
      return answer_extension_query(device, name, reply);
  }
}

}  // namespace clutch::api
