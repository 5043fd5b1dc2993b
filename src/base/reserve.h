#pragma once

#include <cstddef>

#include "base/thread_scopes.h"

namespace clutch {

/// Marks a scope whose small allocations must not fail, as it ends work that was already accepted
/// and cannot be undone. When the heap has nothing, they come from a reserve. New work allocates
/// outside such a scope first, so it is refused before it can drain the reserve.
class MustNotFail {
 public:
  MustNotFail() { ++scopes_.must_not_fail; }
  ~MustNotFail() { --scopes_.must_not_fail; }
  MustNotFail(const MustNotFail&) = delete;
  MustNotFail& operator=(const MustNotFail&) = delete;

 private:
  ThreadScopes& scopes_ = thread_scopes;
};

/// For the library's operator new. Null outside such a scope, or if the reserve has run out too.
void* take_from_reserve(std::size_t size) noexcept;
/// Returns false, and does nothing, if the memory is not the reserve's.
bool return_to_reserve(void* memory) noexcept;

}  // namespace clutch
