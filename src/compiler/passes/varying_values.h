#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

namespace clutch {

/// Whether the pointer leads into a private variable or a constant table, whose contents a compiler
/// may come to know.
bool is_foreseeable_memory(const llvm::Value& pointer);

/// Whether a few steps of arithmetic make the value from arguments, constants, and the values that
/// `is_input` accepts, if that is given.
bool comes_from_arguments(const llvm::Value& value,
                          llvm::function_ref<bool(const llvm::Value&)> is_input = nullptr,
                          unsigned steps = 8);

/// The values of an optimised function that no later compiler can turn into constants, however it
/// unrolls, inlines or forwards stores: they depend on a kernel's parameter, on a work-item's id,
/// or on memory that the function gives no such constant.
class VaryingValues {
 public:
  explicit VaryingValues(const llvm::Function& function);

  bool contains(const llvm::Value& value) const;

 private:
  bool varies(const llvm::Instruction& instruction) const;

  llvm::SetVector<const llvm::Instruction*> doubtful_;
};

}  // namespace clutch
