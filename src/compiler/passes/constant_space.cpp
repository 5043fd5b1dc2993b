#include "compiler/passes/constant_space.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/passes/address_spaces.h"

using namespace llvm;

namespace clutch {
namespace {

class GlobalTypes final : public ValueMapTypeRemapper {
 public:
  Type* remapType(Type* type) override {
    if (Type* known = types_.lookup(type)) return known;
    Type* mapped = rebuild(type);
    types_[type] = mapped;
    return mapped;
  }

 private:
  Type* rebuild(Type* type) {
    LLVMContext& context = type->getContext();
    if (type == PointerType::get(context, address_space::constant)) {
      return PointerType::get(context, address_space::global);
    }
    const auto parts = map_to_vector(type->subtypes(), [&](Type* part) { return remapType(part); });
    if (equal(parts, type->subtypes())) return type;
    if (auto* array = dyn_cast<ArrayType>(type)) {
      return ArrayType::get(parts.front(), array->getNumElements());
    }
    if (auto* vector = dyn_cast<VectorType>(type)) return VectorType::get(parts.front(), vector);
    if (auto* function = dyn_cast<FunctionType>(type)) {
      return FunctionType::get(parts.front(), ArrayRef(parts).drop_front(), function->isVarArg());
    }
    return StructType::get(context, parts, cast<StructType>(type)->isPacked());
  }

  DenseMap<Type*, Type*> types_;
};

/// A global's type cannot change, so each one that must is made anew, with the old one's contents.
class Retyping {
 public:
  void add(GlobalVariable& old) {
    Type* type = types_.remapType(old.getValueType());
    const unsigned space = types_.remapType(old.getType())->getPointerAddressSpace();
    if (type == old.getValueType() && space == old.getAddressSpace()) return;
    auto* variable = new GlobalVariable(*old.getParent(), type, old.isConstant(), old.getLinkage(),
                                        nullptr, "", &old, GlobalValue::NotThreadLocal, space);
    variable->copyAttributesFrom(&old);
    replace(old, *variable);
  }

  void add(Function& old) {
    auto* type = cast<FunctionType>(types_.remapType(old.getFunctionType()));
    if (type == old.getFunctionType()) return;
    Function* function = Function::Create(type, old.getLinkage(), "", old.getParent());
    function->copyAttributesFrom(&old);
    function->copyMetadata(&old, 0);
    function->splice(function->end(), &old);
    for (auto [from, to] : zip_equal(old.args(), function->args())) replacements_[&from] = &to;
    replace(old, *function);
    function->updateAfterNameChange();
  }

  void finish(Module& module) {
    ValueMapper mapper(replacements_, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &types_);
    for (GlobalVariable& variable : module.globals()) {
      if (!variable.hasInitializer()) continue;
      cast<GlobalVariable>(mapper.mapValue(variable))
          ->setInitializer(mapper.mapConstant(*variable.getInitializer()));
    }
    for (Function& function : module) {
      if (!function.isDeclaration()) mapper.remapFunction(function);
    }
    for (GlobalValue* old : replaced_) {
      old->replaceAllUsesWith(PoisonValue::get(old->getType()));
      old->eraseFromParent();
    }
  }

 private:
  void replace(GlobalValue& old, GlobalValue& replacement) {
    replacement.takeName(&old);
    replacements_[&old] = &replacement;
    replaced_.push_back(&old);
  }

  GlobalTypes types_;
  ValueToValueMapTy replacements_;
  SmallVector<GlobalValue*> replaced_;
};

}  // namespace

void move_constants_to_global(Module& module) {
  Retyping retyping;
  for (GlobalVariable& variable : module.globals()) retyping.add(variable);
  for (Function& function : module) retyping.add(function);
  retyping.finish(module);

  // An intrinsic's name spells the address spaces of its pointers.
  for (Function& function : make_early_inc_range(module)) {
    if (const auto renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
      function.replaceAllUsesWith(*renamed);
      function.eraseFromParent();
    }
  }
}

}  // namespace clutch
