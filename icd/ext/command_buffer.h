#pragma once

#include <CL/cl_ext.h>

#include <optional>
#include <string_view>
#include <vector>

#include "boundary/handles.h"
#include "queue/command_buffer.h"

// Headers from before revision 0.9.5 of mutable dispatch lack this state.
#ifndef CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
#define CL_COMMAND_BUFFER_STATE_FINALIZED_KHR 2
#endif

/// cl_khr_command_buffer, in revision 0.9.8, and cl_khr_command_buffer_mutable_dispatch, in 0.9.5.
namespace clutch::api {

template <>
struct HandleTraits<cl_command_buffer_khr> {
  using Type = CommandBuffer;
  static constexpr cl_int invalid = CL_INVALID_COMMAND_BUFFER_KHR;
  static constexpr const char* name = "cl_command_buffer_khr";
};

template <>
struct HandleTraits<cl_mutable_command_khr> {
  using Type = MutableCommand;
  static constexpr cl_int invalid = CL_INVALID_MUTABLE_COMMAND_KHR;
  static constexpr const char* name = "cl_mutable_command_khr";
};

constexpr cl_mutable_dispatch_fields_khr all_updatable_fields =
    CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR |
    CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |
    CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// The properties of a command buffer, or of a launch in one. Either list may have two properties,
/// and both are bit fields.
struct BitProperties {
  /// The property `name` may have the `known` bits, and the property `asserts_name` may have the
  /// bits of cl_mutable_dispatch_asserts_khr. Anything else fails with CL_INVALID_VALUE.
  BitProperties(const cl_properties* given, cl_properties name, cl_bitfield known,
                cl_properties asserts_name);

  /// The whole list.
  std::vector<cl_properties> list;
  std::optional<cl_bitfield> bits;
  bool asserts_group_counts = false;
};

/// Each returns the clCommand* function of that name, or null.
void* find_recording_function(std::string_view name);
void* find_image_recording_function(std::string_view name);

}  // namespace clutch::api

namespace clutch {

/// For api::wrap().
cl_command_buffer_khr handle_type(const CommandBuffer*);
cl_mutable_command_khr handle_type(const MutableCommand*);

}  // namespace clutch
