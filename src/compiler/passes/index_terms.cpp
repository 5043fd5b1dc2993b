#include "compiler/passes/index_terms.h"

#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace clutch {
namespace {

constexpr unsigned deepest = 6;

/// Local memory is far smaller than 2^31 bytes. Keeping to 32 bits means that no product overflows.
std::int64_t low_bits(const APInt& number) { return number.sextOrTrunc(32).getSExtValue(); }
std::int64_t low_bits(std::int64_t number) { return static_cast<std::int32_t>(number); }

void add_term(Address& address, const Value* value, std::int64_t scale) {
  std::int64_t& total = address.terms[value];
  total += scale;
  if (total == 0) address.terms.erase(value);
}

void add_index(Address& address, const Value* index, std::int64_t scale, unsigned depth) {
  const auto add = [&](const Value* part, std::int64_t factor) {
    add_index(address, part, low_bits(scale * factor), depth + 1);
  };
  const Value* value = without_conversions(index);
  const Value* left = nullptr;
  const Value* right = nullptr;
  const APInt* number = nullptr;
  const APInt* back = nullptr;
  if (match(value, m_APInt(number))) {
    address.offset += low_bits(scale * low_bits(*number));
    return;
  }
  if (depth == deepest) return add_term(address, value, scale);
  if (match(value, m_AddLike(m_Value(left), m_Value(right)))) {
    add(left, 1);
    add(right, 1);
  } else if (match(value, m_Sub(m_Value(left), m_Value(right)))) {
    add(left, 1);
    add(right, -1);
  } else if (match(value, m_Mul(m_Value(left), m_APInt(number)))) {
    add(left, low_bits(*number));
  } else if (match(value, m_Shl(m_Value(left), m_APInt(number))) && number->ult(31)) {
    add(left, std::int64_t{1} << number->getZExtValue());
  } else if (match(value, m_AShr(m_Shl(m_Value(left), m_APInt(number)), m_APInt(back))) &&
             *number == 32 && back->ule(32) && back->ugt(1)) {
    // This is how LLVM writes a 64-bit number that went through an int.
    add(left, std::int64_t{1} << (32 - back->getZExtValue()));
  } else {
    add_term(address, value, scale);
  }
}

}  // namespace

const Value* without_conversions(const Value* value) {
  while (isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(value) ||
         match(value, m_And(m_Value(), m_SpecificInt(UINT32_MAX)))) {
    value = cast<Instruction>(value)->getOperand(0);
  }
  return value;
}

Address split_address(const Value& pointer, const DataLayout& layout) {
  Address address{.base = pointer.stripPointerCasts()};
  while (const auto* step = dyn_cast<GEPOperator>(address.base)) {
    const unsigned bits = layout.getIndexTypeSizeInBits(step->getType());
    SmallMapVector<Value*, APInt, 4> indices;
    APInt offset(bits, 0);
    if (!step->collectOffset(layout, bits, indices, offset)) break;
    address.offset += low_bits(offset);
    for (const auto& [index, scale] : indices) add_index(address, index, low_bits(scale), 0);
    address.base = step->getPointerOperand()->stripPointerCasts();
  }
  return address;
}

Address difference(const Address& left, const Address& right) {
  Address result{.offset = left.offset - right.offset, .terms = left.terms};
  for (const auto& [value, scale] : right.terms) add_term(result, value, -scale);
  return result;
}

}  // namespace clutch
