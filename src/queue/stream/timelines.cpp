#include "queue/stream/timelines.h"

#include <algorithm>

namespace clutch {
namespace {

/// A GPU has about this many hardware queues.
constexpr std::size_t most_of_a_kind = 8;

}  // namespace

Timeline& Timelines::choose(const Command& command) {
  // If a command waits for the last command of one timeline, and for no other timeline, it can join
  // that timeline at no cost.
  const void* awaited = nullptr;
  std::uint64_t awaited_serial = 0;
  bool waits_on_several = false;
  for (const Command::Dependency& dependency : command.dependencies) {
    const Event::Position position = dependency.event->position();
    if (!position.fence) continue;
    waits_on_several |= awaited && awaited != position.timeline;
    awaited = position.timeline;
    awaited_serial = std::max(awaited_serial, position.serial);
  }
  const auto shared = std::ranges::find_if(all_, [&](const Timeline& timeline) {
    return &timeline == awaited && timeline.newest_serial() == awaited_serial && !timeline.is_lent;
  });
  return shared != all_.end() && !waits_on_several ? *shared : least_busy(awaited != nullptr);
}

Timelines::Member& Timelines::least_busy(bool for_waiting) {
  ++choices_;
  Member* best = nullptr;
  std::size_t count = 0;
  for (Member& member : all_) {
    if (member.is_for_waiting != for_waiting || member.is_lent) continue;
    ++count;
    if (member.is_caught_up() || member.reached_serial() != member.seen_reached) {
      member.seen_reached = member.reached_serial();
      member.moved_at = choices_;
    }
    if (member.is_caught_up()) return member;
    // The timelines that have stood still the longest are likely to hold long work.
    const auto rank = [](const Member& each) { return std::pair(!each.is_full(), each.moved_at); };
    if (!best || rank(member) > rank(*best)) best = &member;
  }
  if (count >= most_of_a_kind) return *best;
  Member& added = add(take_stream());
  added.is_for_waiting = for_waiting;
  added.moved_at = choices_;
  return added;
}

}  // namespace clutch
