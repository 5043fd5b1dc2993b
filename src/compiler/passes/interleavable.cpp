#include "compiler/passes/interleavable.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/control_equivalence.h"
#include "compiler/passes/interleave.h"
#include "compiler/passes/varying_values.h"
#include "compiler/passes/volatile_variables.h"

using namespace llvm;

namespace clutch {
namespace {

using Blocks = SmallPtrSet<const BasicBlock*, 16>;
using Order = ReversePostOrderTraversal<Function*>;

/// The limits on all copies together.
constexpr unsigned most_instructions = 6000;
constexpr std::uint64_t most_private_bytes = 1024;

/// Whether the instruction learns nothing from another work-item, and waits for none.
bool acts_alone(const Instruction& instruction) {
  if (isa<AtomicRMWInst>(instruction)) return instruction.use_empty();
  if (instruction.isAtomic() || is_shared_volatile(instruction)) return false;
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (call == nullptr || !call->getCalledFunction()->isTargetIntrinsic()) return true;
  return !call->getCalledFunction()->isConvergent() && !call->mayHaveSideEffects();
}

/// Whether the instruction waits for the lanes of a warp that it names.
bool meets_lanes(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  const StringRef name = call != nullptr ? call->getCalledFunction()->getName() : "";
  return name.starts_with("llvm.nvvm.") && name.contains(".sync") && !name.contains("barrier");
}

bool has_few_variables(const Function& entry, unsigned copies) {
  std::uint64_t bytes = 0;
  for (const Instruction& instruction : instructions(entry)) {
    const auto* variable = dyn_cast<AllocaInst>(&instruction);
    if (variable == nullptr) continue;
    const std::optional<TypeSize> size = variable->getAllocationSize(entry.getDataLayout());
    if (!size || !variable->isStaticAlloca()) return false;
    bytes = SaturatingAdd(bytes, size->getFixedValue());
  }
  return bytes <= most_private_bytes / copies;
}

/// Whether the pointer is to a private variable or to the launch's parameters.
bool is_own(const Value& pointer) {
  const Value* object = getUnderlyingObject(&pointer);
  return isa<AllocaInst>(object) ||
         (isa<Argument>(object) && cast<Argument>(object)->hasByValAttr());
}

/// What some blocks may do to one address space.
struct Accesses {
  Accesses(const Blocks& blocks, unsigned space) {
    const unsigned other =
        space == address_space::local ? address_space::global : address_space::local;
    for (const BasicBlock* block : blocks) {
      for (const Instruction& access : *block) {
        const Value* pointer = getLoadStorePointerOperand(&access);
        if (is_group_barrier(access) || meets_lanes(access) || is_hint(access) ||
            access.hasMetadata(LLVMContext::MD_invariant_load) || accesses(access, other) ||
            (pointer != nullptr && is_own(*pointer))) {
          continue;
        }
        reads |= access.mayReadFromMemory();
        writes |= access.mayWriteToMemory();
      }
    }
  }

  bool reads = false;
  bool writes = false;
};

bool is_group_id_or_size(const Value& value) {
  const auto* call = dyn_cast<IntrinsicInst>(&value);
  const StringRef name = call != nullptr ? call->getCalledFunction()->getName() : "";
  return name.contains("ctaid.") || name.contains(".ntid.");
}

/// Whether some work-items of a group may go round the barrier while others meet it.
bool may_split_group(const BasicBlock& barrier, const DominatorTree& dominators) {
  const Blocks before(from_range, inverse_depth_first(&barrier));
  return any_of(before, [&](const BasicBlock* block) {
    const auto leads_there = [&](const BasicBlock* next) { return before.contains(next); };
    if (block == &barrier || all_of(successors(block), leads_there)) return false;
    const auto* branch = dyn_cast<BranchInst>(block->getTerminator());
    return branch == nullptr || !dominators.dominates(block, &barrier) ||
           !comes_from_arguments(*branch->getCondition(), is_group_id_or_size);
  });
}

/// A GPU's barrier waits for a work-item that goes round it until that work-item returns. Kernels
/// rely on that when they pad a tile and return. Interleaved, such code may run after the barrier.
bool orders_code_around(const BasicBlock& barrier) {
  const Blocks after(from_range, depth_first(&barrier));
  df_iterator_default_set<const BasicBlock*> seen;
  seen.insert(&barrier);
  Blocks around(from_range, depth_first_ext(&barrier.getParent()->getEntryBlock(), seen));
  for (const BasicBlock* before : inverse_depth_first(&barrier)) around.erase(before);
  return any_of(std::array{address_space::local, address_space::global}, [&](unsigned space) {
    const Accesses first(around, space);
    const Accesses second(after, space);
    return (first.writes && (second.reads || second.writes)) || (first.reads && second.writes);
  });
}

/// Every thread will meet each barrier once, whatever its copies do. That does for a barrier under
/// a condition, or after a return. It does not for one in a loop, or for two that stand in for each
/// other.
bool has_barriers_in_line(const Order& order, const ControlEquivalence& flow) {
  const BasicBlock* last = nullptr;
  for (const BasicBlock* block : order) {
    if (none_of(*block, is_group_barrier)) continue;
    if (flow.loops.getLoopFor(block) != nullptr ||
        (may_split_group(*block, flow.dominators) && orders_code_around(*block)) ||
        (last != nullptr && !is_contained(depth_first(last), block))) {
      return false;
    }
    last = block;
  }
  return true;
}

/// A GPU does not wait for a lane that has returned, and kernels rely on that. An interleaved lane
/// goes on with its other copies. So lanes may meet only where none can have returned: in a block
/// that all of them run, or before a barrier in such a block.
bool has_all_lanes_at_meetings(const Order& order, const ControlEquivalence& flow) {
  bool lacks_barrier = false;
  for (const BasicBlock* block : order) {
    const BasicBlock* first = block;
    while (const BasicBlock* earlier = flow.previous(*first)) first = earlier;
    if (first->isEntryBlock()) {
      lacks_barrier &= none_of(*block, is_group_barrier);
    } else {
      lacks_barrier |= any_of(*block, meets_lanes);
    }
  }
  return !lacks_barrier;
}

}  // namespace

bool can_interleave(Function& entry, unsigned copies) {
  if (entry.getInstructionCount() > most_instructions / copies) return false;
  for (const Function& function : *entry.getParent()) {
    for (const Instruction& instruction : instructions(function)) {
      const bool is_meeting = is_group_barrier(instruction) || meets_lanes(instruction);
      if (is_meeting ? &function != &entry : !acts_alone(instruction)) return false;
    }
  }
  const ControlEquivalence flow(entry);
  Order order(&entry);
  return has_few_variables(entry, copies) &&
         !containsIrreducibleCFG<const BasicBlock*>(order, flow.loops) &&
         has_barriers_in_line(order, flow) && has_all_lanes_at_meetings(order, flow);
}

}  // namespace clutch
