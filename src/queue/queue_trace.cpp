#include "queue/queue_trace.h"

#include <atomic>

#include "base/error.h"
#include "device/device.h"

namespace clutch {

std::string QueueTrace::name_of(const Operation& operation, const Profile& profile) {
  const std::string name = operation.describe().name;
  return name.empty() ? profile.origin : name;
}

void QueueTrace::add(const Device& device, const Operation& operation, const Profile& profile,
                     bool is_move) noexcept try {
  const Operation::Description work = operation.describe();
  Lane& lane = lane_for(device, profile.started);
  lane.busy_until = profile.ended;
  trace({is_move ? "move" : work.category, work.name.empty() ? profile.origin : work.name,
         profile.started, profile.ended, work.bytes,
         work.bytes > 0 ? std::string_view(profile.origin) : ""},
        lane.track);
} catch (...) {
  report_exception("tracing a command");
}

QueueTrace::Lane& QueueTrace::lane_for(const Device& device, std::uint64_t begin) {
  static std::atomic<unsigned> queues = 0;
  if (number_ == 0) number_ = ++queues;
  for (Lane& lane : lanes_) {
    if (lane.busy_until <= begin) return lane;
  }
  const std::string name = format("Queue {} on {}", number_, device.properties().name);
  return lanes_.emplace_back(make_trace_track(name));
}

}  // namespace clutch
