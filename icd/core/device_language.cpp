#include <CL/cl_ext.h>

#include <array>
#include <string>

#include "abi/spirv.h"
#include "base/align.h"
#include "base/format.h"
#include "core/capabilities.h"
#include "core/device_info.h"

// Every capability here follows from the compiler's lists in abi/language.h.
namespace clutch::api {
namespace {

/// The answer to CL_DEVICE_OPENCL_C_ALL_VERSIONS. CL_DEVICE_OPENCL_C_VERSION stays at 1.2, because
/// the specification allows a newer version there only with all optional features, such as pipes.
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

cl_device_atomic_capabilities atomic_capabilities(const DeviceProperties& device) {
  return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
         bits_for(device,
                  {{"__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL},
                   {"__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST},
                   {"__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE},
                   {"__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES}});
}

NamedVersions spirv_versions() {
  NamedVersions versions;
  for (cl_uint minor = 0; minor <= newest_spirv_minor; ++minor) {
    versions.push_back({CL_MAKE_VERSION(1, minor, 0), "SPIR-V"});
  }
  return versions;
}

std::string spirv_version_names() {
  std::string names;
  for (const cl_name_version& entry : spirv_versions()) {
    names += format("{}SPIR-V_1.{}", names.empty() ? "" : " ", CL_VERSION_MINOR(entry.version));
  }
  return names;
}

}  // namespace

void answer_language_query(Device& device, cl_device_info name, const InfoReply& reply) {
  const DeviceProperties& facts = device.properties();
  switch (name) {
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply.string("OpenCL C 1.2 Clutch");
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return reply.array(named_versions(language_versions));
    case CL_DEVICE_OPENCL_C_FEATURES:
      return reply.array(named_versions(language_features()));
    case CL_DEVICE_IL_VERSION:
      return reply.string(spirv_version_names());
    case CL_DEVICE_ILS_WITH_VERSION:
      return reply.array(spirv_versions());

    // Scalar code suits every device, because a GPU vectorises across work-items by itself.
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
    // Zero means that each type's natural alignment is preferred.
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
      return reply.value<cl_uint>(0);

    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
      return reply.value<cl_uint>(
          has_sub_groups(facts) ? divide_up(facts.max_group_size, facts.simd_width) : 0);
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
      // The specification requires CL_TRUE from a device that has cl_khr_subgroups.
      return reply.value<cl_bool>(speaks(facts, "cl_khr_subgroups"));
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
      // Clutch runs partial work-groups as separate launches, which works on any device.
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
      return;
  }
}

}  // namespace clutch::api
