#pragma once

#include <cstddef>

namespace clutch {

/// Marks a scope whose small allocations must not fail, as it ends work that was already accepted
/// and cannot be undone. When the heap has nothing, they come from a reserve. New work allocates
/// outside such a scope first, so it is refused before it can drain the reserve.
class MustNotFail {
 public:
  MustNotFail();
  ~MustNotFail();
  MustNotFail(const MustNotFail&) = delete;
  MustNotFail& operator=(const MustNotFail&) = delete;
};

/// For the library's operator new. Null outside such a scope, or if the reserve has run out too.
void* take_from_reserve(std::size_t size) noexcept;
/// Returns false, and does nothing, if the memory is not the reserve's.
bool return_to_reserve(void* memory) noexcept;

}  // namespace clutch
