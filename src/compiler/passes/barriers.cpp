#include "compiler/passes/barriers.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/passes/call_graph.h"

using namespace llvm;

namespace clutch {
namespace {

// A frame starts with the place to go on from: one of these, or `first_barrier` and up.
constexpr std::uint32_t start = 0;
constexpr std::uint32_t finished = 1;
constexpr std::uint32_t first_barrier = 2;

/// Gives the function a new entry block that jumps to the place in the frame.
SwitchInst* add_dispatch(Function& function, const Resumption& resumption) {
  BasicBlock* body = &function.getEntryBlock();
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
  BasicBlock* done = builder.CreateRetVoid()->getParent();
  for (BasicBlock& block : function) {
    if (!isa<ReturnInst>(block.getTerminator())) continue;
    builder.SetInsertPoint(block.getTerminator());
    builder.CreateStore(builder.getInt32(finished), resumption.frame);
  }
  builder.SetInsertPoint(BasicBlock::Create(function.getContext(), "", &function, body));
  Value* stored = builder.CreateLoad(builder.getInt32Ty(), resumption.frame);
  Value* place = builder.CreateSelect(resumption.first, builder.getInt32(start), stored);
  SwitchInst* dispatch = builder.CreateSwitch(place, done);
  dispatch->addCase(builder.getInt32(start), body);
  return dispatch;
}

void suspend_at(CallInst& barrier, std::uint32_t place, SwitchInst& dispatch,
                const Resumption& resumption) {
  BasicBlock* before = barrier.getParent();
  BasicBlock* after = before->splitBasicBlock(&barrier);
  barrier.eraseFromParent();
  before->getTerminator()->eraseFromParent();
  IRBuilder<> builder(before);
  builder.CreateStore(builder.getInt32(place), resumption.frame);
  builder.CreateStore(builder.getTrue(), resumption.waiting);
  builder.CreateRetVoid();
  dispatch.addCase(builder.getInt32(place), after);
}

/// A value lives across a barrier just if the dispatch can now reach a use of it without passing
/// its definition. Each such value gets a variable.
void spill_live_values(Function& function) {
  const DominatorTree dominators(function);
  SmallVector<Instruction*> live;
  for (Instruction& value : instructions(function)) {
    const auto reached = [&](const Use& use) { return dominators.dominates(&value, use); };
    if (!isa<AllocaInst>(value) && !all_of(value.uses(), reached)) live.push_back(&value);
  }
  for (Instruction* value : live) DemoteRegToStack(*value);
}

FrameLayout move_variables(Function& function, Value* frame) {
  SmallVector<AllocaInst*> variables;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (auto* variable = dyn_cast<AllocaInst>(&instruction)) variables.push_back(variable);
    if (instruction.isLifetimeStartOrEnd()) instruction.eraseFromParent();
  }
  stable_sort(variables,
              [](auto* left, auto* right) { return left->getAlign() < right->getAlign(); });

  FrameLayout layout{sizeof start, Align::Of<std::uint32_t>()};
  IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (AllocaInst* variable : variables) {
    const std::uint64_t offset = alignTo(layout.size, variable->getAlign());
    layout.size =
        offset +
        variable->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getZero());
    layout.alignment = std::max(layout.alignment, variable->getAlign());
    variable->replaceAllUsesWith(builder.CreateInBoundsPtrAdd(frame, builder.getInt64(offset)));
    variable->eraseFromParent();
  }
  layout.size = alignTo(layout.size, layout.alignment);
  return layout;
}

}  // namespace

std::optional<FrameLayout> make_resumable(Function& work_item, const Resumption& resumption) {
  const SmallVector<CallInst*> barriers = calls_to(work_item, "__clutch_cpu_suspend");
  if (barriers.empty()) return std::nullopt;
  SwitchInst* dispatch = add_dispatch(work_item, resumption);
  std::uint32_t place = first_barrier;
  for (CallInst* barrier : barriers) suspend_at(*barrier, place++, *dispatch, resumption);
  spill_live_values(work_item);
  return move_variables(work_item, resumption.frame);
}

}  // namespace clutch
