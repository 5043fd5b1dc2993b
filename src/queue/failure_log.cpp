#include "queue/failure_log.h"

#include <utility>

#include "base/callbacks.h"
#include "base/error.h"

namespace clutch {

Outcome FailureLog::add(cl_int code) {
  const NoCallbacksHere no_callbacks;
  const Lock lock(mutex_);
  is_empty_ = false;
  const bool has_report = has_older_ || (own_ && own_->unreturned > 0);
  if (!own_ || own_->is_seen()) {
    own_ = make_ref<Failure>();
    has_older_ = has_report;
  }
  ++own_->unreturned;
  if (!has_report) context_.report(format("a command failed with {}", error_name(code)));
  return {code, own_};
}

void FailureLog::note_end(const Causes& causes) {
  const Lock lock(mutex_);
  is_empty_ = false;
  ended_.add(causes);
}

Causes FailureLog::ended() const {
  const Lock lock(mutex_);
  return ended_;
}

bool FailureLog::take_report() {
  if (is_empty_) return false;
  const Lock lock(mutex_);
  const Ref<Failure> own = std::exchange(own_, nullptr);
  const Causes ended = std::exchange(ended_, {});
  const bool has_report =
      std::exchange(has_older_, false) || (own && own->unreturned > 0) || ended.first_unseen();
  if (own) own->mark_seen();
  ended.mark_seen();
  is_empty_ = true;
  return has_report;
}

}  // namespace clutch
