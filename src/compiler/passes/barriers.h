#pragma once

#include <llvm/IR/Module.h>

#include <optional>

namespace clutch {

/// The primitive by which a helper finds its work-item's frame.
constexpr llvm::StringLiteral frame_primitive = "__clutch_cpu_frame";

/// No machine holds so much, and a group's frames would be too large to count in 64 bits.
constexpr std::uint64_t impossible_frame_size = std::uint64_t{1} << 47;

/// What a resumable work-item is given by the loop that runs it.
struct Resumption {
  /// The work-item's own memory, which lasts as long as its group.
  llvm::Value* frame;
  /// Whether this is its first turn.
  llvm::Value* first;
  /// A bool that it sets if it stopped at a barrier. A helper has none.
  llvm::Value* waiting;
};

struct FrameLayout {
  /// A multiple of the alignment.
  std::uint64_t size = 0;
  llvm::Align alignment;
};

/// Makes each helper that reaches a barrier resumable, as below. Its callers call it until it has
/// finished, with a barrier between the calls. Its variables get a fixed place in the work-item's
/// frame, so it rejects a recursive one.
void make_helpers_resumable(llvm::Module& module);

/// Lets one thread run a whole group: `work_item` returns at each barrier, and goes on from there
/// when it is next called. Its variables move to its frame. Returns nothing if it has no barrier.
std::optional<FrameLayout> make_resumable(llvm::Function& work_item, const Resumption& resumption);

}  // namespace clutch
