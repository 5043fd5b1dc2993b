#pragma once

#include <llvm/IR/IRBuilder.h>

#include "abi/executable.h"

/// The steps that every target takes to turn a kernel into the function that the runtime launches.
namespace clutch {

using Builder = llvm::IRBuilder<>;

/// The address of what lies `offset` bytes into a record, and its value.
llvm::Value* field_address(Builder& builder, llvm::Value* record, std::uint64_t offset);
llvm::Value* load_field(Builder& builder, llvm::Type* type, llvm::Value* record,
                        std::uint64_t offset);

/// Moves the kernel's code into `function`, with its floating-point attributes. The code still uses
/// the kernel's arguments.
void move_body(llvm::Function& kernel, llvm::Function& function);

/// The value that the kernel expects for an argument whose bytes are at `address`.
llvm::Value* load_argument(Builder& builder, const llvm::Argument& argument,
                           const ArgumentInfo& info, llvm::Value* address);

/// The pointer for a `__local` argument at `offset` in the dynamic local memory at `base`.
llvm::Value* local_argument(Builder& builder, llvm::Value* base, llvm::Value* offset);

/// Replaces each call that `function` makes to `name` by what `result` builds in its place.
void replace_calls(llvm::Function& function, llvm::StringRef name,
                   llvm::function_ref<llvm::Value*(Builder&, llvm::CallInst&)> result);
void replace_calls(llvm::Function& function, llvm::StringRef name, llvm::Value* result);

/// Answers __clutch_required_size() in `function`, whose launches all have `size`, or any if zeros.
void fix_group_size(llvm::Function& function, const std::array<std::uint32_t, 3>& size);

/// The `__local` variables that one function uses, laid out one after another.
class LocalVariables {
 public:
  explicit LocalVariables(llvm::Function& function);

  std::uint32_t size() const { return size_; }

  /// Makes the function use the memory at `base` for them.
  void move_to(llvm::Value* base) const;

 private:
  llvm::Function& function_;
  llvm::SmallVector<std::pair<llvm::GlobalVariable*, std::uint64_t>> offsets_;
  std::uint64_t size_ = 0;
};

}  // namespace clutch
