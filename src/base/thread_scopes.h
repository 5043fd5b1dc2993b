#pragma once

#include <string>

namespace clutch {

/// The scopes that the calling thread is inside. They share one thread-local variable, because each
/// access to one from a shared library costs a call, and locking a queue enters all of these
/// scopes.
struct ThreadScopes {
  /// The nesting depths of MustNotFail and NoCallbacksHere.
  unsigned must_not_fail = 0;
  unsigned no_callbacks = 0;
  /// A HeldLog's lines, or null.
  std::string* held_lines = nullptr;
};

inline constinit thread_local ThreadScopes thread_scopes;

}  // namespace clutch
