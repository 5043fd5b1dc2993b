#include "compiler/passes/kernel_traits.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/Regex.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/volatile_variables.h"

using namespace llvm;

namespace clutch {
namespace {

/// Whether a constant here would simplify an address, a branch or a division. A private variable
/// counts too, as it is most likely a structure on its way to a helper.
bool gains_from_constant(const Use& use) {
  const auto* user = cast<Instruction>(use.getUser());
  if (const auto* store = dyn_cast<StoreInst>(user)) {
    return isa<AllocaInst>(getUnderlyingObject(store->getPointerOperand()));
  }
  return isa<GetElementPtrInst, BranchInst, SwitchInst, MemIntrinsic>(user) ||
         user->isIntDivRem() || (isa<SelectInst>(user) && use.getOperandNo() == 0);
}

bool is_foldable(const Argument& argument) {
  if (!argument.getType()->isIntegerTy()) return false;
  SetVector<const Value*> derived;
  derived.insert(&argument);
  for (std::size_t next = 0; next < derived.size(); ++next) {
    for (const Use& use : derived[next]->uses()) {
      if (gains_from_constant(use)) return true;
      const auto* call = dyn_cast<CallInst>(use.getUser());
      const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee != nullptr && !callee->isDeclaration() && !callee->isVarArg()) {
        derived.insert(callee->getArg(use.getOperandNo()));
      }
      if (use.getUser()->getType()->isIntOrIntVectorTy()) derived.insert(use.getUser());
    }
  }
  return false;
}

/// Whether its effect may depend on when other work-items run.
bool depends_on_order(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return instruction.isAtomic() || is_shared_volatile(instruction) ||
         (call != nullptr &&
          is_contained({Intrinsic::readcyclecounter, Intrinsic::readsteadycounter},
                       call->getIntrinsicID()));
}

/// Inline PTX that approximates, or that names no rounding and so may fuse, is not ours to settle.
bool is_loose_assembly(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr || !call->isInlineAsm()) return false;
  static const Regex loose(R"(\.approx|\.full|(^|[^.])(add|sub|mul)(\.ftz)?(\.sat)?\.b?f[0-9])");
  return loose.match(cast<InlineAsm>(call->getCalledOperand())->getAsmString());
}

bool comes_from_shared_volatile(const Value& value, unsigned depth) {
  if (const auto* load = dyn_cast<LoadInst>(&value)) return is_shared_volatile(*load);
  return depth > 0 && isa<CmpInst, BinaryOperator, CastInst, FreezeInst, SelectInst>(value) &&
         any_of(cast<Instruction>(value).operands(), [&](const Value* operand) {
           return comes_from_shared_volatile(*operand, depth - 1);
         });
}

/// Work-items that store to one word, and then look who won, count on the hardware to pick the same
/// winner each time. It does so only while the code stays the same.
bool follows_race(const Instruction& instruction) {
  constexpr unsigned deepest = 6;
  const auto* branch = dyn_cast<BranchInst>(&instruction);
  return branch != nullptr && branch->isConditional() &&
         comes_from_shared_volatile(*branch->getCondition(), deepest);
}

/// Whether a table's address may outlast a launch. Each build has its own copy of the table, which
/// goes when that build is unloaded.
bool gives_address_away(const GlobalValue& table) {
  const auto* variable = dyn_cast<GlobalVariable>(&table);
  if (variable == nullptr || table.getAddressSpace() == address_space::local) return false;
  // The placeholder for unset variables is the address of a variable that is never defined.
  if (table.isDeclaration()) return false;
  // It holds the addresses of other tables.
  if (variable->getInitializer()->needsRelocation()) return true;
  SetVector<const Value*> derived;
  derived.insert(&table);
  for (std::size_t next = 0; next < derived.size(); ++next) {
    for (const Use& use : derived[next]->uses()) {
      const User* user = use.getUser();
      const auto* call = dyn_cast<CallInst>(user);
      const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst, FreezeInst>(user)) {
        derived.insert(user);
      } else if (callee != nullptr && !callee->isVarArg()) {
        if (!callee->isDeclaration()) derived.insert(callee->getArg(use.getOperandNo()));
      } else if (!isa<LoadInst, ICmpInst>(user) &&
                 (!isa<Constant>(user) || !user->use_empty() || isa<GlobalValue>(user))) {
        return true;
      }
    }
  }
  return false;
}

/// The functions that have such an instruction, themselves or in what they call.
SetVector<Function*> functions_having(Module& module, bool (*chosen)(const Instruction&)) {
  SetVector<Function*> having;
  for (Function& function : module) {
    if (any_of(instructions(function), chosen)) having.insert(&function);
  }
  having.set_union(functions_reaching(module, [&](const GlobalValue& value) {
    return having.contains(dyn_cast<Function>(&value));
  }));
  return having;
}

}  // namespace

void find_kernel_traits(Module& module, std::vector<KernelInfo>& kernels) {
  const SetVector<Function*> ordered = functions_having(module, depends_on_order);
  const SetVector<Function*> loose = functions_having(module, is_loose_assembly);
  const SetVector<Function*> racing = functions_having(module, follows_race);
  const SetVector<Function*> tied = functions_reaching(module, gives_address_away);
  for (KernelInfo& info : kernels) {
    Function* kernel = module.getFunction(info.name);
    for (auto [argument, described] : zip_equal(kernel->args(), info.arguments)) {
      described.foldable = described.kind == ArgumentInfo::Kind::value && is_foldable(argument);
    }
    const bool requires_shape = info.required_local_size[0] != 0 || info.required_sub_groups != 0 ||
                                info.required_sub_group_size != 0;
    info.reshapable =
        !info.sees_groups && !info.prints && !requires_shape && !ordered.contains(kernel);
    info.interleavable &= !info.prints;
    info.specializable =
        !loose.contains(kernel) && !racing.contains(kernel) && !tied.contains(kernel);
  }
}

}  // namespace clutch
