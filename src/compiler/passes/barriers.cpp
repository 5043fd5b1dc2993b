#include "compiler/passes/barriers.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/passes/call_graph.h"
#include "compiler/passes/checks.h"

using namespace llvm;

namespace clutch {
namespace {

constexpr StringLiteral suspend_primitive = "__clutch_cpu_suspend";

// A function's part of the frame follows the parts of its callees. These attributes of a function
// give the size and the alignment of those.
constexpr StringLiteral callees_size = "clutch-callees-frame-size";
constexpr StringLiteral callees_alignment = "clutch-callees-frame-alignment";

// Each part starts with the place to go on from: one of these, or `first_barrier` and up.
constexpr std::uint32_t start = 0;
constexpr std::uint32_t finished = 1;
constexpr std::uint32_t first_barrier = 2;

FrameLayout layout_of_callees(const Function& function) {
  return {function.getFnAttributeAsParsedInteger(callees_size, 0),
          Align(function.getFnAttributeAsParsedInteger(callees_alignment, sizeof start))};
}

Value* place_in(IRBuilder<>& builder, Value* frame, const Function& function) {
  return builder.CreateInBoundsPtrAdd(frame, builder.getInt64(layout_of_callees(function).size));
}

void store_place(IRBuilder<>& builder, std::uint32_t place, Value* frame) {
  builder.CreateStore(builder.getInt32(place),
                      place_in(builder, frame, *builder.GetInsertBlock()->getParent()));
}

/// The result of a helper that has not finished is never used.
ReturnInst* return_nothing(IRBuilder<>& builder) {
  Type* type = builder.getCurrentFunctionReturnType();
  return builder.CreateRet(type->isVoidTy() ? nullptr : Constant::getNullValue(type));
}

/// Gives the function a new entry block that jumps to the place in the frame.
SwitchInst* add_dispatch(Function& function, const Resumption& resumption) {
  BasicBlock* body = &function.getEntryBlock();
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "", &function));
  BasicBlock* done = return_nothing(builder)->getParent();
  for (BasicBlock& block : function) {
    if (!isa<ReturnInst>(block.getTerminator())) continue;
    builder.SetInsertPoint(block.getTerminator());
    store_place(builder, finished, resumption.frame);
  }
  builder.SetInsertPoint(BasicBlock::Create(function.getContext(), "", &function, body));
  if (auto* frame = dyn_cast<Instruction>(resumption.frame)) builder.Insert(frame);
  Value* stored =
      builder.CreateLoad(builder.getInt32Ty(), place_in(builder, resumption.frame, function));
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
  store_place(builder, place, resumption.frame);
  if (resumption.waiting != nullptr) builder.CreateStore(builder.getTrue(), resumption.waiting);
  return_nothing(builder);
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

  FrameLayout layout = layout_of_callees(function);
  layout.size += sizeof start;
  IRBuilder<> builder(function.getEntryBlock().getTerminator());
  for (AllocaInst* variable : variables) {
    const std::uint64_t offset = alignTo(layout.size, variable->getAlign());
    const TypeSize size =
        variable->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getZero());
    layout.size = std::min(SaturatingAdd(offset, size.getFixedValue()), impossible_frame_size);
    layout.alignment = std::max(layout.alignment, variable->getAlign());
    variable->replaceAllUsesWith(builder.CreateInBoundsPtrAdd(frame, builder.getInt64(offset)));
    variable->eraseFromParent();
  }
  layout.size = alignTo(layout.size, layout.alignment);
  return layout;
}

/// A structure that is passed by value would be copied anew by each call.
void copy_structures_once(Function& helper) {
  IRBuilder<> builder(&*helper.getEntryBlock().begin());
  for (Argument& argument : helper.args()) {
    Type* type = argument.getParamByValType();
    if (type == nullptr) continue;
    AllocaInst* copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
    argument.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &argument, argument.getParamAlign(),
                         helper.getDataLayout().getTypeAllocSize(type));
    argument.removeAttr(Attribute::ByVal);
  }
}

void call_until_finished(CallInst& call, const Function& helper, FunctionCallee frame_of) {
  call.setAttributes({});
  IRBuilder<> builder(&call);
  const auto place = [&] { return place_in(builder, builder.CreateCall(frame_of), helper); };
  builder.CreateStore(builder.getInt32(start), place());
  BasicBlock* calling = call.getParent()->splitBasicBlock(&call);
  BasicBlock* after = calling->splitBasicBlock(call.getNextNode());
  BasicBlock* waiting = BasicBlock::Create(call.getContext(), "", call.getFunction(), after);
  calling->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(calling);
  Value* reached = builder.CreateLoad(builder.getInt32Ty(), place());
  builder.CreateCondBr(builder.CreateICmpEQ(reached, builder.getInt32(finished)), after, waiting);
  builder.SetInsertPoint(waiting);
  builder.CreateCall(call.getModule()->getFunction(suspend_primitive));
  builder.CreateBr(calling);
}

void make_helper_resumable(Function& helper) {
  IRBuilder<> builder(helper.getContext());
  const FunctionCallee frame_of =
      helper.getParent()->getOrInsertFunction(frame_primitive, builder.getPtrTy());
  copy_structures_once(helper);
  // What was promised of its result and its parameters holds only for a call that runs to the end.
  helper.setAttributes(
      AttributeList::get(helper.getContext(), helper.getAttributes().getFnAttrs(), {}, {}));
  const FrameLayout own =
      make_resumable(helper, {CallInst::Create(frame_of), builder.getFalse(), nullptr})
          .value_or(FrameLayout{});
  for (CallInst* call : calls_of(helper)) {
    call_until_finished(*call, helper, frame_of);
    Function& caller = *call->getFunction();
    const FrameLayout others = layout_of_callees(caller);
    caller.addFnAttr(callees_size, std::to_string(std::max(others.size, own.size)));
    caller.addFnAttr(callees_alignment,
                     std::to_string(std::max(others.alignment, own.alignment).value()));
  }
}

}  // namespace

void make_helpers_resumable(Module& module) {
  for (const CallGroup& group : callees_first(module)) {
    for (Function* function : group.functions) {
      if (is_kernel(*function) || calls_to(*function, suspend_primitive).empty()) continue;
      if (group.is_recursive) {
        reject_recursive(*function, "and reaches a barrier, which the CPU device cannot run");
      }
      make_helper_resumable(*function);
    }
  }
}

std::optional<FrameLayout> make_resumable(Function& work_item, const Resumption& resumption) {
  const SmallVector<CallInst*> barriers = calls_to(work_item, suspend_primitive);
  if (barriers.empty()) return std::nullopt;
  SwitchInst* dispatch = add_dispatch(work_item, resumption);
  std::uint32_t place = first_barrier;
  for (CallInst* barrier : barriers) suspend_at(*barrier, place++, *dispatch, resumption);
  spill_live_values(work_item);
  return move_variables(work_item, resumption.frame);
}

}  // namespace clutch
