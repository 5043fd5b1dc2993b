#include "mem/host_hazards.h"

#include <algorithm>

namespace clutch {

HostHazards::Write::Write(HostHazards& hazards, Writer writer, ByteRange range)
    : hazards_(&hazards), writer_(writer) {
  const Lock lock(hazards.mutex_);
  Pending& pending = hazards.pending(writer);
  entry_ = pending.ranges.emplace(range.begin, range.end);
  pending.longest = std::max(pending.longest, range.size());
  ++hazards.count_;
}

HostHazards::Write::~Write() {
  if (!hazards_) return;
  const Lock lock(hazards_->mutex_);
  Pending& pending = hazards_->pending(writer_);
  pending.ranges.erase(entry_);
  if (pending.ranges.empty()) pending.longest = 0;
  --hazards_->count_;
}

bool HostHazards::is_pending(Writer writer, ByteRange range) const {
  if (count_ == 0) return false;
  const Lock lock(mutex_);
  const auto& [ranges, longest] = pending(writer);
  return std::any_of(ranges.lower_bound(range.begin - std::min(range.begin, longest)),
                     ranges.lower_bound(range.end),
                     [&](const auto& write) { return write.second > range.begin; });
}

}  // namespace clutch
