#include "compiler/passes/stages.h"

#include <llvm/IR/Instructions.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"

using namespace llvm;

namespace clutch {
namespace {

/// A call that only reads memory is a read of a texture.
bool is_slow(const Instruction& instruction) {
  return isa<CallInst>(instruction) ? instruction.mayReadFromMemory()
                                    : accesses(instruction, address_space::global);
}

bool must_follow(const Instruction& later, const Instruction& earlier) {
  if (later.mayHaveSideEffects()) return true;
  return earlier.mayHaveSideEffects() && !later.hasMetadata(LLVMContext::MD_invariant_load) &&
         !(accesses(later, address_space::global) && accesses(earlier, address_space::local));
}

}  // namespace

std::vector<Stage> stages_of(const BasicBlock& block) {
  std::vector<Stage> stages;
  DenseMap<const Value*, std::size_t> ready_in;
  SmallVector<std::pair<const Instruction*, std::size_t>> effects;
  std::size_t after_barrier = 0;
  for (const Instruction& instruction : make_range(block.getFirstNonPHIIt(), --block.end())) {
    const bool has_effect = instruction.mayReadFromMemory() || instruction.mayHaveSideEffects();
    std::size_t stage = after_barrier;
    if (is_group_barrier(instruction)) {
      stage = stages.size();
      after_barrier = stage + 1;
      effects.clear();
    } else if (has_effect) {
      for (const auto& [earlier, its_stage] : effects) {
        if (its_stage > stage && must_follow(instruction, *earlier)) stage = its_stage;
      }
    }
    for (const Value* operand : instruction.operand_values()) {
      stage = std::max(stage, ready_in.lookup(operand));
    }
    if (has_effect) effects.emplace_back(&instruction, stage);
    ready_in[&instruction] = is_slow(instruction) ? stage + 1 : stage;
    stages.resize(std::max(stages.size(), stage + 1));
    stages[stage].push_back(&instruction);
  }
  return stages;
}

}  // namespace clutch
