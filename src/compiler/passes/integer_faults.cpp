#include "compiler/passes/integer_faults.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/passes/call_graph.h"
#include "compiler/passes/varying_values.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace clutch {
namespace {

constexpr StringLiteral placeholder_name = "clutch.zero";

/// A test of a sign is also how a program notices that a sum has wrapped.
bool is_limit(const Value* condition, const Instruction& step) {
  const auto* comparison = dyn_cast<ICmpInst>(condition);
  if (comparison == nullptr) return false;
  return isa<Constant>(step.getOperand(1)) ||
         !match(comparison->getOperand(1),
                m_CombineOr(m_AllOnes(), m_CombineOr(m_Zero(), m_One())));
}

/// Whether the condition, by itself or joined with others, can end the loop.
bool ends(const Loop& loop, const Value* condition) {
  return any_of(condition->users(), [&](const User* user) {
    const auto* branch = dyn_cast<BranchInst>(user);
    if (branch == nullptr) return match(user, m_LogicalOp()) && ends(loop, user);
    return loop.contains(branch) && loop.isLoopExiting(branch->getParent());
  });
}

bool is_counter_step(const Instruction& step, const LoopInfo& loops) {
  return step.getOpcode() == Instruction::Add && any_of(step.users(), [&](const User* user) {
           const auto* counter = dyn_cast<PHINode>(user);
           const Loop* loop = counter ? loops.getLoopFor(counter->getParent()) : nullptr;
           if (loop == nullptr || !is_contained(step.operand_values(), counter)) return false;
           const auto stops = [&](const User* test) {
             return is_limit(test, step) && ends(*loop, test);
           };
           return any_of(counter->users(), stops) || any_of(step.users(), stops);
         });
}

/// The sums and products that addresses are made of. If one overflowed, its address would be wild.
SetVector<const Instruction*> index_arithmetic(const Function& function) {
  SetVector<const Instruction*> found;
  for (const Instruction& instruction : instructions(function)) {
    if (isa<GetElementPtrInst>(instruction)) found.insert(&instruction);
  }
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const Value* operand : found[next]->operand_values()) {
      const auto* part = dyn_cast<Instruction>(operand);
      if (part == nullptr || isa<TruncInst>(part)) continue;
      if (isa<OverflowingBinaryOperator, SExtInst, ZExtInst, PHINode, PossiblyDisjointInst>(part)) {
        found.insert(part);
      }
    }
  }
  return found;
}

FunctionCallee placeholder(Module& module) {
  FunctionCallee callee =
      module.getOrInsertFunction(placeholder_name, Type::getInt32Ty(module.getContext()));
  auto& function = cast<Function>(*callee.getCallee());
  function.setDoesNotAccessMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
  function.setSpeculatable();
  return callee;
}

/// Whether the value is the placeholder in any type, or that with the sign bit set.
bool is_placeholder(const Value* value) {
  if (match(value, m_BinOp(m_Value(), m_SignMask()))) value = cast<User>(value)->getOperand(0);
  if (const Value* splat = getSplatValue(value)) value = splat;
  if (const auto* conversion = dyn_cast<CastInst>(value)) value = conversion->getOperand(0);
  const auto* call = dyn_cast<CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == placeholder_name;
}

/// If the operand turns out to be that number, the optimiser will not know it.
void hide_value(Use& operand, const APInt& number) {
  auto* user = cast<Instruction>(operand.getUser());
  IRBuilder<> builder(user);
  Type* type = operand->getType();
  Value* hidden = builder.CreateZExtOrTrunc(builder.CreateCall(placeholder(*user->getModule())),
                                            type->getScalarType());
  if (const auto* vector = dyn_cast<VectorType>(type)) {
    hidden = builder.CreateVectorSplat(vector->getElementCount(), hidden);
  }
  Constant* known = ConstantInt::get(type, number);
  if (!number.isZero()) hidden = builder.CreateXor(hidden, known);
  operand = builder.CreateSelect(builder.CreateICmpEQ(operand, known), hidden, operand);
}

}  // namespace

void let_integers_wrap(Module& module) {
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    const SetVector<const Instruction*> indices = index_arithmetic(function);
    const LoopInfo loops{DominatorTree(function)};
    for (Instruction& instruction : instructions(function)) {
      if (isa<OverflowingBinaryOperator>(instruction) && !indices.contains(&instruction) &&
          !is_counter_step(instruction, loops)) {
        instruction.dropPoisonGeneratingFlags();
      }
    }
  }
}

void guard_divisors(Module& module) {
  for (Function& function : module) {
    for (Instruction& division : instructions(function)) {
      if (!division.isIntDivRem()) continue;
      const bool is_signed =
          division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
      const Value* divisor = division.getOperand(1);
      const unsigned bits = divisor->getType()->getScalarSizeInBits();
      if (isa<Constant>(divisor)) continue;
      if (is_signed && comes_from_arguments(*division.getOperand(0))) {
        hide_value(division.getOperandUse(0), APInt::getSignedMinValue(bits));
      }
      hide_value(division.getOperandUse(1), APInt::getZero(bits));
    }
  }
}

void finish_divisors(Module& module, HiddenZero zero) {
  Function* unknown = module.getFunction(placeholder_name);
  if (unknown == nullptr) return;
  SmallVector<WeakTrackingVH> guards;
  for (Function& function : module) {
    for (Instruction& guard : instructions(function)) {
      Value* operand = nullptr;
      Value* instead = nullptr;
      const auto is_hidden_number =
          m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(operand), m_CombineOr(m_Zero(), m_SignMask()));
      if (match(&guard, m_Select(is_hidden_number, m_Value(instead), m_Deferred(operand))) &&
          is_placeholder(instead) && !isa<Constant>(operand)) {
        guard.replaceAllUsesWith(operand);
        guards.emplace_back(&guard);
      }
    }
  }
  RecursivelyDeleteTriviallyDeadInstructions(guards);
  for (CallInst* call : calls_of(*unknown)) {
    IRBuilder<> builder(call);
    call->replaceAllUsesWith(zero(builder));
    call->eraseFromParent();
  }
  unknown->eraseFromParent();
}

}  // namespace clutch
