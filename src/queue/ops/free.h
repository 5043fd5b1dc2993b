#pragma once

#include <utility>
#include <vector>

#include "base/error.h"
#include "queue/operation.h"

namespace clutch {

/// Removes an SVM or USM allocation from the pointer table. Its memory is freed once no command
/// holds it.
inline void free_allocation(Buffer& allocation) {
  require(allocation.storage().memory().pointers().take(allocation), CL_INVALID_VALUE,
          "the memory at {:#x} has been freed already", allocation.fixed_address());
}

/// Frees allocations once the commands before it have ended, without delaying later commands.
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
