#include "queue/ops/hints.h"

namespace clutch {
namespace {

/// Returns an access that neither reads nor writes, but keeps the buffer alive.
Access holding(Buffer& buffer) { return {buffer, buffer.window(), on_host, false, false}; }

}  // namespace

void Prefetch::add(const PointerRange& range) {
  accesses.push_back(holding(range.buffer));
  if (range.addresses.size() > 0 && range.buffer.allocation()->migrates_to(device_)) {
    ranges_.push_back(range.addresses);
  }
}

void Prefetch::issue(StreamHandle stream) {
  for (const ByteRange range : ranges_) {
    device_.driver().prefetch(stream, range.begin, range.size(), to_host_);
  }
}

Advise::Advise(Device& device, const PointerRange& range, Advice advice)
    : device_(device),
      allocation_(*range.buffer.allocation()),
      addresses_(range.addresses),
      advice_(advice) {
  accesses.push_back(holding(range.buffer));
}

Route Advise::route(const Situation& /*situation*/) {
  return applies() ? Route::stream : Route::none;
}

/// The drivers apply advice at once, not in a stream's order. That is safe, as advice changes no
/// result.
void Advise::issue(StreamHandle /*stream*/) {
  if (applies()) allocation_.advise(device_, addresses_, advice_);
}

}  // namespace clutch
