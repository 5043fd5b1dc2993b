#pragma once

#include <utility>
#include <vector>

#include "base/error.h"
#include "queue/operation.h"

namespace clutch {

/// Makes an SVM or USM allocation unknown. Its memory goes when no command holds it any more.
inline void free_allocation(Buffer& allocation) {
  require(allocation.storage().memory().pointers().take(allocation), CL_INVALID_VALUE,
          "the memory at {:#x} has been freed already", allocation.fixed_address());
}

/// Frees allocations when the commands before it have ended, and holds up none that follow.
class Free final : public Operation {
 public:
  explicit Free(std::vector<Ref<Buffer>> allocations) : allocations_(std::move(allocations)) {
    needs_finish = true;
  }

  Route route(const Situation& /*situation*/) override { return Route::stream; }
  void finish() override {
    for (const Ref<Buffer>& allocation : allocations_) free_allocation(*allocation);
  }

 private:
  std::vector<Ref<Buffer>> allocations_;
};

}  // namespace clutch
