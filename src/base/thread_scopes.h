#pragma once

#include <string>

namespace clutch {

/// The scopes that the calling thread is inside. Finding a thread's variable from a library takes a
/// call, and every lock of a queue enters all of these, so they share one.
struct ThreadScopes {
  /// Counts of MustNotFail and NoCallbacksHere.
  unsigned must_not_fail = 0;
  unsigned no_callbacks = 0;
  /// A HeldLog's lines, or null.
  std::string* held_lines = nullptr;
};

inline constinit thread_local ThreadScopes thread_scopes;

}  // namespace clutch
