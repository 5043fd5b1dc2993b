#pragma once

#include <memory>
#include <span>
#include <utility>

#include "commands/enqueue.h"
#include "ext/command_buffer.h"

namespace clutch::api {

/// The parameters that every clCommand* call has, checked.
class Record : public CommandTarget {
 public:
  Record(cl_command_buffer_khr commands, cl_command_queue queue, const cl_properties* properties,
         cl_uint wait_count, const cl_sync_point_khr* wait_list, cl_sync_point_khr* sync_point,
         void** mutable_handle)
      : CommandTarget(unwrap(commands).queue()),
        commands_(unwrap(commands)),
        sync_point_(sync_point) {
    require(!queue, CL_INVALID_COMMAND_QUEUE, "command_queue must be null");
    commands_.require_recording();
    require(!properties || *properties == 0, CL_INVALID_VALUE, "commands take no properties");
    require(!mutable_handle, CL_INVALID_VALUE, "mutable_handle must be null");
    require((wait_count == 0) == (wait_list == nullptr), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "the wait list is {}, but its length is {}", wait_list ? "given" : "null", wait_count);
    for (const cl_sync_point_khr point : std::span(wait_list, wait_count)) {
      require(point >= 1 && point <= commands_.command_count(), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
              "{} is not a sync point of this command buffer", point);
    }
  }

  /// The operation must be repeatable, or implement again(). A null operation does nothing.
  void add(std::unique_ptr<Operation> operation) const {
    give(commands_.record(std::move(operation)));
  }
  void add(CommandBuffer::Launch launch, const Ref<MutableCommand>& handle) const {
    give(commands_.record(std::move(launch), handle));
  }

 private:
  void give(cl_sync_point_khr point) const {
    if (sync_point_) *sync_point_ = point;
  }

  CommandBuffer& commands_;
  cl_sync_point_khr* sync_point_;
};

}  // namespace clutch::api
