#include "queue/stream/launch_batch.h"

#include <algorithm>

#include "base/host.h"

namespace clutch {
namespace {

/// The driver takes about this long for one launch. An application whose launches are further apart
/// is not held up by the driver, and gains nothing from a batch.
constexpr std::uint64_t close_nanoseconds = 3000 * CLUTCH_SLOWNESS;
/// With these values, only runs of more than 16 close launches are gathered.
constexpr int slow_launch_penalty = 16;
constexpr int gathering_pace = 32;
constexpr int top_pace = 64;

constexpr std::size_t largest_batch = 64;
constexpr std::size_t smallest_graph = 8;
/// Making a graph costs as much as several replays save.
constexpr unsigned sightings_for_graph = 3;
constexpr std::size_t remembered_sequences = 16;
/// A sequence is brief if its launches take at most this long on average. In a full batch of such
/// launches, an event completes at most about half a millisecond late.
constexpr std::uint64_t brief_nanoseconds = 8000;

}  // namespace

bool LaunchBatch::full() const { return held_.size() == largest_batch; }

bool LaunchBatch::hold(const PlainLaunch& launch) {
  const std::uint64_t now = host_nanoseconds();
  pace_ += now - last_added_ < close_nanoseconds ? 1 : -slow_launch_penalty;
  pace_ = std::clamp(pace_, 0, top_pace);
  if (held_.empty() && (pace_ < gathering_pace || !driver_.properties().updates_graphs))
    return false;
  held_.emplace_back(launch);
  if (held_.size() == 1) held_since_ = now;
  last_added_ = now;
  return true;
}

void LaunchBatch::launched() { last_added_ = host_nanoseconds(); }

void LaunchBatch::flush(StreamHandle stream, std::size_t untimed, bool awaited,
                        const LaunchOne& launch_one) {
  const std::uint64_t start = host_nanoseconds();
  const auto first_timed = held_.begin() + static_cast<std::ptrdiff_t>(untimed);
  const std::vector<KeptLaunch> timed(first_timed, held_.end());
  held_.erase(first_timed, held_.end());
  launch_held(stream, awaited, launch_one);
  for (const KeptLaunch& launch : timed) launch_one(untimed++, launch);
  clear();
  // The time spent in flushing must not count as a pause between the application's launches.
  last_added_ += host_nanoseconds() - start;
}

void LaunchBatch::clear() {
  held_.clear();
  held_since_ = 0;
}

void LaunchBatch::launch_held(StreamHandle stream, bool awaited, const LaunchOne& launch_one) {
  Sequence* sequence =
      held_.size() < smallest_graph ? nullptr : &recognise(sequences_, held_, remembered_sequences);
  const bool may_replay = sequence && (!awaited || is_brief(*sequence));
  if (may_replay) sequence->prepare(driver_, held_, sightings_for_graph);
  Ref<Fence> began;
  if (sequence && awaited && !sequence->ended) {
    // If an awaited run may be replayed, `timed` holds the same launches already.
    if (!may_replay) {
      sequence->timed = held_;
      sequence->was_brief = false;
    }
    began = device_.fences().record(stream, FenceUse::timing);
  }
  if (!may_replay || !sequence->replay(stream)) {
    for (std::size_t index = 0; index < held_.size(); ++index) launch_one(index, held_[index]);
  }
  if (!began) return;
  sequence->ended = device_.fences().record(stream, FenceUse::timing);
  sequence->began = std::move(began);
}

bool LaunchBatch::repeats_timed(const Sequence& sequence) const {
  return std::ranges::equal(held_, sequence.timed, std::mem_fn(&KeptLaunch::same_as));
}

/// A kernel's duration may depend on any of its arguments, so a timing counts only for launches
/// with the same ranges and arguments.
bool LaunchBatch::is_brief(Sequence& sequence) const {
  if (sequence.ended && sequence.ended->reached()) {
    const std::uint64_t taken = device_.clock().duration(*sequence.began, *sequence.ended);
    sequence.was_brief = taken <= brief_nanoseconds * held_.size();
    sequence.began = sequence.ended = nullptr;
  }
  return sequence.was_brief && repeats_timed(sequence);
}

}  // namespace clutch
