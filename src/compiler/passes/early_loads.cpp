#include "compiler/passes/early_loads.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/control_equivalence.h"
#include "compiler/passes/gpu_passes.h"

using namespace llvm;

namespace clutch {
namespace {

/// What may be loaded ahead of one run of stores.
constexpr std::uint64_t most_bytes = 128;
constexpr std::size_t most_stores = 64;
constexpr unsigned deepest_address = 8;

/// Moves the user before `place`, which dominates it, together with the arithmetic that it needs.
/// Returns false if an operand cannot be had there.
bool move_above(Instruction& user, Instruction& place, const DominatorTree& dominators,
                unsigned depth = deepest_address) {
  for (Value* operand : user.operand_values()) {
    auto* step = dyn_cast<Instruction>(operand);
    if (step == nullptr || dominators.dominates(step, &place)) continue;
    if (depth == 0 || step->mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(step) ||
        !move_above(*step, place, dominators, depth - 1)) {
      return false;
    }
  }
  user.moveBefore(place.getIterator());
  return true;
}

/// The stores since some place in a block, and the loads that have moved to that place.
class StoreRun {
 public:
  StoreRun(AAResults& aliases, const DominatorTree& dominators)
      : aliases_(aliases), dominators_(dominators) {}

  void end() {
    stores_.clear();
    bytes_ = 0;
  }

  void add(StoreInst& store) {
    if (stores_.size() == most_stores) end();
    stores_.push_back(&store);
  }

  /// Moves the load above the run if it can. A load that must stay ends the run.
  bool hoist(LoadInst& load) {
    if (stores_.empty()) return false;
    const MemoryLocation place = MemoryLocation::get(&load);
    const auto is_apart = [&](const StoreInst* store) {
      return aliases_.isNoAlias(MemoryLocation::get(store), place);
    };
    bytes_ += load.getDataLayout().getTypeStoreSize(load.getType());
    if (bytes_ > most_bytes || !all_of(stores_, is_apart) ||
        !move_above(load, *stores_.front(), dominators_)) {
      end();
      return false;
    }
    return true;
  }

 private:
  AAResults& aliases_;
  const DominatorTree& dominators_;
  SmallVector<StoreInst*> stores_;
  std::uint64_t bytes_ = 0;
};

/// A barrier brings the stores of other work-items and of earlier turns. So it is not enough that
/// the two addresses differ: the store must be to other memory altogether.
bool spares_buffer(const Instruction& write, const LoadInst& load) {
  const auto* store = dyn_cast<StoreInst>(&write);
  if (store == nullptr || !store->isSimple()) return false;
  const Value* pointer = store->getPointerOperand();
  return points_into(pointer, address_space::local) ||
         isa<AllocaInst>(getUnderlyingObject(pointer)) ||
         !ScopedNoAliasAAResult::mayAliasInScopes(load.getMetadata(LLVMContext::MD_alias_scope),
                                                  store->getMetadata(LLVMContext::MD_noalias));
}

/// A write on another branch may come first too, if a barrier waits for its work-item to return.
bool follows_write(const LoadInst& load, ArrayRef<const Instruction*> writes,
                   const ControlEquivalence& flow) {
  if (load.hasMetadata(LLVMContext::MD_invariant_load)) return false;
  return any_of(writes, [&](const Instruction* write) {
    return !spares_buffer(*write, load) &&
           (!flow.dominators.dominates(&load, write) ||
            isPotentiallyReachable(write, &load, nullptr, &flow.dominators, &flow.loops));
  });
}

/// The barriers and the ends of blocks that run before the load whenever it runs, earliest first.
SmallVector<Instruction*> places_before(LoadInst& load, const ControlEquivalence& flow) {
  SmallVector<Instruction*> places;
  for (BasicBlock* block = load.getParent(); block != nullptr; block = flow.previous(*block)) {
    for (Instruction& place : reverse(*block)) {
      if ((is_group_barrier(place) || place.isTerminator()) &&
          (block != load.getParent() || place.comesBefore(&load))) {
        places.push_back(&place);
      }
    }
  }
  std::ranges::reverse(places);
  return places;
}

}  // namespace

PreservedAnalyses HoistFirstLoads::run(Function& function, FunctionAnalysisManager& /*analyses*/) {
  if (!function.hasFnAttribute(may_load_early)) return PreservedAnalyses::all();
  SmallVector<LoadInst*> loads;
  SmallVector<const Instruction*> writes;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    for (Instruction& instruction : *block) {
      auto* load = dyn_cast<LoadInst>(&instruction);
      if (load != nullptr && load->isSimple() && accesses(*load, address_space::global))
        loads.push_back(load);
      // The start of a helper's `restrict` counts as a write, as its promise ends with the call.
      if (instruction.mayHaveSideEffects() && !is_group_barrier(instruction) &&
          !isa<AssumeInst, LifetimeIntrinsic>(instruction)) {
        writes.push_back(&instruction);
      }
    }
  }
  const ControlEquivalence flow(function);
  std::uint64_t bytes = 0;
  for (LoadInst* load : loads) {
    const std::uint64_t size = load->getDataLayout().getTypeStoreSize(load->getType());
    if (bytes + size > most_bytes) break;
    const SmallVector<Instruction*> places = places_before(*load, flow);
    if (places.empty() || follows_write(*load, writes, flow)) continue;
    const auto takes_load = [&](Instruction* place) {
      return move_above(*load, *place, flow.dominators);
    };
    if (any_of(places, takes_load)) bytes += size;
  }
  return bytes != 0 ? PreservedAnalyses::none().preserveSet<CFGAnalyses>()
                    : PreservedAnalyses::all();
}

PreservedAnalyses HoistLoads::run(Function& function, FunctionAnalysisManager& analyses) {
  if (!function.hasFnAttribute(may_load_early)) return PreservedAnalyses::all();
  StoreRun run(analyses.getResult<AAManager>(function),
               analyses.getResult<DominatorTreeAnalysis>(function));
  bool changed = false;
  for (BasicBlock& block : function) {
    run.end();
    for (Instruction& instruction : make_early_inc_range(block)) {
      auto* load = dyn_cast<LoadInst>(&instruction);
      auto* store = dyn_cast<StoreInst>(&instruction);
      if (load != nullptr && load->isSimple()) {
        // The assembler moves a load from the read-only cache by itself.
        if (accesses(*load, address_space::global) &&
            !load->hasMetadata(LLVMContext::MD_invariant_load)) {
          changed |= run.hoist(*load);
        }
      } else if (store != nullptr && store->isSimple() && accesses(*store, address_space::global)) {
        run.add(*store);
      } else if (instruction.mayHaveSideEffects()) {
        run.end();
      }
    }
  }
  return changed ? PreservedAnalyses::none().preserveSet<CFGAnalyses>() : PreservedAnalyses::all();
}

}  // namespace clutch
