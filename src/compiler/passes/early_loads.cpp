#include "compiler/passes/early_loads.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/gpu_passes.h"

using namespace llvm;

namespace clutch {
namespace {

/// What may be loaded ahead of one run of stores.
constexpr std::uint64_t most_bytes = 128;
constexpr std::size_t most_stores = 64;
constexpr unsigned deepest_address = 8;

/// The stores since some place in a block, and the loads that have moved to that place.
class StoreRun {
 public:
  explicit StoreRun(AAResults& aliases) : aliases_(aliases) {}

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
        !hoist_operands(load, deepest_address)) {
      end();
      return false;
    }
    load.moveBefore(stores_.front()->getIterator());
    return true;
  }

 private:
  bool hoist_operands(Instruction& user, unsigned depth) const {
    Instruction& first = *stores_.front();
    return all_of(user.operand_values(), [&](Value* operand) {
      auto* step = dyn_cast<Instruction>(operand);
      if (step == nullptr || step->getParent() != first.getParent() || step->comesBefore(&first)) {
        return true;
      }
      if (depth == 0 || step->mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(step) ||
          !hoist_operands(*step, depth - 1)) {
        return false;
      }
      step->moveBefore(first.getIterator());
      return true;
    });
  }

  AAResults& aliases_;
  SmallVector<StoreInst*> stores_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

PreservedAnalyses HoistLoads::run(Function& function, FunctionAnalysisManager& analyses) {
  if (!function.hasFnAttribute(may_load_early)) return PreservedAnalyses::all();
  StoreRun run(analyses.getResult<AAManager>(function));
  const auto is_global = [](const Instruction& access) {
    return points_into(getLoadStorePointerOperand(&access), address_space::global);
  };
  bool changed = false;
  for (BasicBlock& block : function) {
    run.end();
    for (Instruction& instruction : make_early_inc_range(block)) {
      auto* load = dyn_cast<LoadInst>(&instruction);
      auto* store = dyn_cast<StoreInst>(&instruction);
      if (load != nullptr && load->isSimple()) {
        // The assembler moves a load from the read-only cache by itself.
        if (is_global(*load) && !load->hasMetadata(LLVMContext::MD_invariant_load)) {
          changed |= run.hoist(*load);
        }
      } else if (store != nullptr && store->isSimple() && is_global(*store)) {
        run.add(*store);
      } else if (instruction.mayHaveSideEffects()) {
        run.end();
      }
    }
  }
  return changed ? PreservedAnalyses::none().preserveSet<CFGAnalyses>() : PreservedAnalyses::all();
}

}  // namespace clutch
