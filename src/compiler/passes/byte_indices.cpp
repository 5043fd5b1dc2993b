#include "compiler/passes/byte_indices.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/Regex.h>

#include "compiler/passes/address_spaces.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace clutch {
namespace {

/// Eight bits from `shift` on, in an int or a char4.
struct Byte {
  Value* word = nullptr;
  std::uint64_t shift = 0;

  explicit operator bool() const {
    return word != nullptr && word->getType()->getPrimitiveSizeInBits() == 32 && shift % 8 == 0 &&
           shift < 32;
  }
};

/// Kernels for NVIDIA often spell the extraction in PTX.
Byte byte_from_assembly(const CallInst& call) {
  static const Regex extraction(R"(^ *bfe\.u32 +\$0, *\$1, *(0|8|16|24), *8 *; *$)");
  const auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand());
  SmallVector<StringRef> parts;
  Byte byte;
  if (assembly != nullptr && assembly->getConstraintString() == "=r,r" &&
      extraction.match(assembly->getAsmString(), &parts) &&
      !parts[1].getAsInteger(10, byte.shift)) {
    byte.word = call.getArgOperand(0);
  }
  return byte;
}

Byte byte_of(Value* index) {
  Byte byte;
  if (match(index, m_ZExt(m_ExtractElt(m_Value(byte.word), m_ConstantInt(byte.shift))))) {
    byte.shift *= 8;
    return byte.word->getType()->getScalarSizeInBits() == 8 ? byte : Byte{};
  }
  match(index, m_ZExt(m_Value(index)));
  if (!index->getType()->isIntegerTy(32)) return {};
  if (const auto* call = dyn_cast<CallInst>(index)) return byte_from_assembly(*call);
  if (match(index, m_LShr(m_Value(byte.word), m_SpecificInt(24)))) return {byte.word, 24};
  if (!match(index, m_And(m_Value(index), m_SpecificInt(255)))) return {};
  return match(index, m_LShr(m_Value(byte.word), m_ConstantInt(byte.shift))) ? byte : Byte{index};
}

void rewrite(GetElementPtrInst& element) {
  const DataLayout& layout = element.getDataLayout();
  const unsigned width = layout.getIndexSizeInBits(address_space::local);
  SmallMapVector<Value*, APInt, 4> terms;
  APInt offset(width, 0);
  if (!element.collectOffset(layout, width, terms, offset) || terms.size() != 1) return;
  const auto& [index, scale] = terms.front();
  const Byte byte = byte_of(index);
  if (!byte || !scale.isIntN(8)) return;

  // Addresses in local memory fit in 32 bits.
  IRBuilder<> builder(&element);
  Value* address = builder.CreateIntrinsic(
      Intrinsic::nvvm_idp4a_u_u,
      {builder.CreateBitCast(byte.word, builder.getInt32Ty()),
       builder.getInt32(scale.getZExtValue() << byte.shift),
       builder.CreatePtrToInt(element.getPointerOperand(), builder.getInt32Ty())});
  element.replaceAllUsesWith(builder.CreatePtrAdd(
      builder.CreateIntToPtr(address, element.getType()), builder.getInt(offset)));
  element.eraseFromParent();
}

}  // namespace

void index_with_dot_products(Module& module) {
  Type* local_pointer = PointerType::get(module.getContext(), address_space::local);
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      auto* element = dyn_cast<GetElementPtrInst>(&instruction);
      if (element != nullptr && element->getType() == local_pointer) rewrite(*element);
    }
  }
}

}  // namespace clutch
