#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Value.h>

#include <cstdint>

/// Addresses as sums, as the kernel's author thinks of them: as if no index overflowed or lost bits
/// in a conversion. That is a guess, so nothing that needs a proof may rest on it.
namespace clutch {

/// `base + offset`, plus each term's value times its scale. No scale is zero.
struct Address {
  const llvm::Value* base = nullptr;
  std::int64_t offset = 0;
  llvm::SmallMapVector<const llvm::Value*, std::int64_t, 4> terms;
};

Address split_address(const llvm::Value& pointer, const llvm::DataLayout& layout);

/// `left - right`, with no base.
Address difference(const Address& left, const Address& right);

/// The integer that `value` widens or narrows, or else `value`.
const llvm::Value* without_conversions(const llvm::Value* value);

}  // namespace clutch
