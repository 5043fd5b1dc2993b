#pragma once

#include <cstddef>

#include "base/thread_scopes.h"

namespace clutch {

/// Marks a scope whose small allocations must not fail, because it finishes work that was already
/// accepted and cannot be undone. If the heap is exhausted, they come from a reserve. New work
/// first allocates outside such a scope, so it is refused before it can drain the reserve.
class MustNotFail {
 public:
  MustNotFail() { ++scopes_.must_not_fail; }
  ~MustNotFail() { --scopes_.must_not_fail; }
  MustNotFail(const MustNotFail&) = delete;
  MustNotFail& operator=(const MustNotFail&) = delete;

 private:
  ThreadScopes& scopes_ = thread_scopes;
};

/// The fallback of the library's operator new. Returns null outside a MustNotFail, or if the
/// reserve has run out too.
void* take_from_reserve(std::size_t size) noexcept;
/// Returns false, and does nothing, if the memory is not the reserve's.
bool return_to_reserve(void* memory) noexcept;

}  // namespace clutch
