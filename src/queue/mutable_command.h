#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <utility>
#include <vector>

#include "base/object.h"
#include "program/kernel.h"

namespace clutch {

class CommandBuffer;

/// The application's handle for a launch in a command buffer, which owns the handle. A
/// MutableCommand never changes once it is recorded, and any thread may use it.
class MutableCommand : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::mutable_command;

  MutableCommand(CommandBuffer& its_owner, Kernel& its_kernel, cl_bitfield updatable_fields,
                 std::vector<cl_properties> given_properties)
      : Object(object_kind),
        owner(its_owner),
        kernel(its_kernel),
        fields(updatable_fields),
        properties(std::move(given_properties)) {}

  CommandBuffer& owner;
  /// The application's own kernel, not the clone that holds the launch's arguments.
  const Ref<Kernel> kernel;
  /// The fields that an update may change.
  const cl_bitfield fields;
  const std::vector<cl_properties> properties;
  /// The launch's index among the owner's commands.
  std::size_t index = 0;
};

}  // namespace clutch
