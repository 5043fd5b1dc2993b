#include "queue/failure_log.h"

#include <utility>

#include "base/callbacks.h"
#include "base/error.h"

namespace clutch {

Outcome FailureLog::add(cl_int code) {
  const NoCallbacksHere no_callbacks;
  const Lock lock(mutex_);
  const bool has_report = has_older_ || (own_ && own_->unreturned > 0);
  if (!own_ || own_->is_seen()) {
    own_ = make_ref<Failure>();
    has_older_ = has_report;
  }
  ++own_->unreturned;
  if (!has_report) context_.report(format("a command failed with {}", error_name(code)));
  return {code, own_};
}

void FailureLog::note_end(Failure& cause) {
  const Lock lock(mutex_);
  if (!ended_ || ended_->is_seen()) ended_ = cause;
}

Ref<Failure> FailureLog::unseen() const {
  const Lock lock(mutex_);
  return ended_ && !ended_->is_seen() ? ended_ : nullptr;
}

bool FailureLog::take_report() {
  const Lock lock(mutex_);
  const Ref<Failure> own = std::exchange(own_, nullptr);
  const Ref<Failure> ended = std::exchange(ended_, nullptr);
  const bool has_report = std::exchange(has_older_, false) || (own && own->unreturned > 0) ||
                          (ended && !ended->is_seen());
  if (own) own->mark_seen();
  if (ended) ended->mark_seen();
  return has_report;
}

}  // namespace clutch
