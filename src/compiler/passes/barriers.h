#pragma once

#include <llvm/IR/Function.h>

#include <optional>

namespace clutch {

/// What a resumable work-item is given by the loop that runs it.
struct Resumption {
  /// The work-item's own memory, which lasts as long as its group.
  llvm::Value* frame;
  /// Whether this is its first turn.
  llvm::Value* first;
  /// A bool that it sets if it stopped at a barrier.
  llvm::Value* waiting;
};

struct FrameLayout {
  /// A multiple of the alignment.
  std::uint64_t size = 0;
  llvm::Align alignment;
};

/// Lets one thread run a whole group: `work_item` returns at each barrier, and goes on from there
/// when it is next called. Its variables move to its frame. Returns nothing if it has no barrier.
std::optional<FrameLayout> make_resumable(llvm::Function& work_item, const Resumption& resumption);

}  // namespace clutch
