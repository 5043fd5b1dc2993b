#include "compiler/passes/argument_access.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace clutch {
namespace {

using Kind = ArgumentInfo::Kind;

/// Whether the use only reads through the pointer. Adds the pointers that it derives to `derived`.
bool only_reads(const Use& use, SetVector<const Value*>& derived) {
  const User* user = use.getUser();
  if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user)) {
    derived.insert(user);
    return true;
  }
  if (const auto* copy = dyn_cast<MemTransferInst>(user)) return &use == &copy->getRawSourceUse();
  if (const auto* call = dyn_cast<CallInst>(user)) {
    const Function* callee = call->getCalledFunction();
    if (callee == nullptr || callee->isDeclaration() || callee->isVarArg()) return false;
    derived.insert(callee->getArg(use.getOperandNo()));
    return true;
  }
  return isa<LoadInst, ICmpInst>(user);
}

bool may_be_written(const Argument& pointer) {
  SetVector<const Value*> derived;
  derived.insert(&pointer);
  for (std::size_t next = 0; next < derived.size(); ++next) {
    for (const Use& use : derived[next]->uses()) {
      if (!only_reads(use, derived)) return true;
    }
  }
  return false;
}

/// Comparing a pointer, as with null, is a use: a launch may pass null for one that has none.
bool is_used(const Argument& argument) {
  SetVector<const Value*> derived;
  derived.insert(&argument);
  for (std::size_t next = 0; next < derived.size(); ++next) {
    for (const Use& use : derived[next]->uses()) {
      const auto* user = cast<Instruction>(use.getUser());
      const auto* call = dyn_cast<CallInst>(user);
      const Function* callee = call ? call->getCalledFunction() : nullptr;
      if (callee != nullptr && !callee->isDeclaration() && !callee->isVarArg()) {
        derived.insert(callee->getArg(use.getOperandNo()));
      } else if (isa<GetElementPtrInst, CastInst, PHINode, SelectInst>(user)) {
        derived.insert(user);
      } else {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

void find_written_arguments(const Function& kernel, KernelInfo& info) {
  for (auto [argument, described] : zip_equal(kernel.args(), info.arguments)) {
    described.used = is_used(argument);
    if (described.kind == Kind::image) continue;
    described.written = described.kind == Kind::local_pointer ||
                        (described.kind == Kind::global_pointer && may_be_written(argument));
  }
}

void read_structures_in_place(Function& kernel) {
  for (Argument& argument : kernel.args()) {
    if (!argument.hasByValAttr() || !argument.hasOneUse() || may_be_written(argument)) continue;
    auto* call = dyn_cast<CallInst>(argument.user_back());
    if (call == nullptr || !call->getCalledFunction()->hasOneUse()) continue;
    const unsigned index = argument.use_begin()->getOperandNo();
    call->removeParamAttr(index, Attribute::ByVal);
    call->getCalledFunction()->removeParamAttr(index, Attribute::ByVal);
  }
}

}  // namespace clutch
