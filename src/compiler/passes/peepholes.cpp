#include "compiler/passes/peepholes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/passes/address_spaces.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace clutch {
namespace {

/// Each multiplication adds half an ulp of relative error, far within pow's 16.
constexpr unsigned largest_exponent = 4;

void expand_power(CallInst& call) {
  // The products carry no licence to fuse, so the result is a rounded value, as pow's is.
  IRBuilder<> builder(&call);
  Value* base = call.getArgOperand(0);
  Value* exponent = call.getArgOperand(1);
  for (unsigned factors = 1; factors <= largest_exponent; ++factors) {
    if (!match(exponent, m_CombineOr(m_SpecificFP(factors), m_SpecificInt(factors)))) continue;
    Value* product = base;
    for (unsigned done = 1; done < factors; ++done) product = builder.CreateFMul(product, base);
    call.replaceAllUsesWith(product);
    call.eraseFromParent();
    return;
  }
}

/// What an extractelement or an insertelement gives, if its index is not constant.
Value* by_selects(Instruction& access) {
  Value* vector = access.getOperand(0);
  Value* index = access.getOperand(access.getNumOperands() - 1);
  if (isa<Constant>(index)) return nullptr;

  IRBuilder<> builder(&access);
  const bool reads = isa<ExtractElementInst>(access);
  Value* result = reads ? builder.CreateExtractElement(vector, std::uint64_t{0}) : vector;
  for (unsigned at = 0; at < cast<FixedVectorType>(vector->getType())->getNumElements(); ++at) {
    Value* here = builder.CreateICmpEQ(index, ConstantInt::get(index->getType(), at));
    Value* element = builder.CreateExtractElement(vector, at);
    result = reads ? builder.CreateSelect(here, element, result)
                   : builder.CreateInsertElement(
                         result, builder.CreateSelect(here, access.getOperand(1), element), at);
  }
  return result;
}

bool may_be_null(const Value& pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(&pointer, objects, nullptr, /*MaxLookup=*/0);
  return !all_of(objects, IsaPred<GlobalVariable>);
}

void guard_null(AddrSpaceCastInst& conversion) {
  IRBuilder<> builder(&conversion);
  Value* is_null = builder.CreateIsNull(conversion.getPointerOperand());
  conversion.replaceAllUsesWith(builder.CreateSelect(
      is_null, Constant::getNullValue(conversion.getType()), builder.Insert(conversion.clone())));
  conversion.eraseFromParent();
}

}  // namespace

void expand_small_powers(Module& module) {
  for (Function& function : module) {
    const StringRef name = function.getName();
    if (!function.isDeclaration() || !(name.starts_with("_Z3pow") || name.starts_with("_Z4pown"))) {
      continue;
    }
    for (User* user : make_early_inc_range(function.users())) {
      auto* call = dyn_cast<CallInst>(user);
      // A half has too few bits to spare: its limit is 4 ulp.
      if (call != nullptr && call->arg_size() == 2 && call->getType()->getScalarSizeInBits() > 16) {
        expand_power(*call);
      }
    }
  }
}

void expand_vector_indexing(Module& module) {
  for (Function& function : module) {
    for (Instruction& access : make_early_inc_range(instructions(function))) {
      if (!isa<ExtractElementInst, InsertElementInst>(access)) continue;
      if (Value* result = by_selects(access)) {
        access.replaceAllUsesWith(result);
        access.eraseFromParent();
      }
    }
  }
}

void keep_conditions_whole(Module& module) {
  Type* flag = Type::getInt1Ty(module.getContext());
  InlineAsm* move =
      InlineAsm::get(FunctionType::get(flag, flag, false), "mov.pred \t$0, $1;", "=b,b", false);
  for (Function& function : module) {
    for (Instruction& choice : instructions(function)) {
      if (!isa<SelectInst>(choice) || choice.getType()->isIntOrIntVectorTy(1)) continue;
      Use& condition = choice.getOperandUse(0);
      if (condition->getType() != flag || !match(condition.get(), m_OneUse(m_LogicalOp())))
        continue;
      CallInst* whole = IRBuilder<>(&choice).CreateCall(move, condition.get());
      whole->setDoesNotAccessMemory();
      whole->setDoesNotThrow();
      condition = whole;
    }
  }
}

void preserve_null_pointers(Module& module, bool local_zero_is_unused) {
  auto* generic = PointerType::get(module.getContext(), address_space::generic);
  auto* local = PointerType::get(module.getContext(), address_space::local);
  for (const auto& [from, to] : {std::pair{generic, local}, std::pair{local, generic}}) {
    ConstantExpr::getAddrSpaceCast(ConstantPointerNull::get(from), to)
        ->replaceAllUsesWith(ConstantPointerNull::get(to));
  }
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      auto* conversion = dyn_cast<AddrSpaceCastInst>(&instruction);
      if (conversion == nullptr) continue;
      const bool ambiguous = conversion->getSrcTy() == local && !local_zero_is_unused;
      const bool is_local = conversion->getSrcTy() == local || conversion->getDestTy() == local;
      if (is_local && !ambiguous && may_be_null(*conversion->getPointerOperand())) {
        guard_null(*conversion);
      }
    }
  }
}

void make_atomics_plain(Module& module) {
  const auto make_plain = [](auto* atomic) {
    // An atomic on private memory assembles only while it is generic.
    if (atomic != nullptr && (points_into(atomic->getPointerOperand(), address_space::global) ||
                              points_into(atomic->getPointerOperand(), address_space::local))) {
      atomic->setVolatile(false);
    }
  };
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      make_plain(dyn_cast<AtomicRMWInst>(&instruction));
      make_plain(dyn_cast<AtomicCmpXchgInst>(&instruction));
    }
  }
}

}  // namespace clutch
