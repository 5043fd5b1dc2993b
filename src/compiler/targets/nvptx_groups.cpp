#include "compiler/targets/nvptx_groups.h"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/interleave.h"
#include "compiler/passes/kernel_entry.h"
#include "compiler/targets/gpu_entry.h"

using namespace llvm;

namespace clutch {
namespace {

constexpr std::array group_ids = {Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                  Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                  Intrinsic::nvvm_read_ptx_sreg_ctaid_z};
constexpr std::array group_counts = {Intrinsic::nvvm_read_ptx_sreg_nctaid_x,
                                     Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
                                     Intrinsic::nvvm_read_ptx_sreg_nctaid_z};
constexpr Intrinsic::ID dynamic_size = Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size;

bool is_local(const GlobalValue& value) { return value.getAddressSpace() == address_space::local; }

/// Whether the value differs between a group of the launch and the groups that it stands for.
bool belongs_to_group(const GlobalValue& value, unsigned axis) {
  const auto* function = dyn_cast<Function>(&value);
  if (function == nullptr) return is_local(value);
  return is_contained(
      {Intrinsic::ID{group_ids[axis]}, Intrinsic::ID{group_counts[axis]}, dynamic_size},
      function->getIntrinsicID());
}

std::uint64_t padded_size(const GlobalVariable& variable) {
  return alignTo(variable.getDataLayout().getTypeAllocSize(variable.getValueType()),
                 variable.getAlign().valueOrOne());
}

/// Returns the address of the part of local memory that one copy has for the variable.
Value* part_of(GlobalVariable& variable, Builder& builder, unsigned copies, Value* dynamic_stride) {
  Value* number = copy_number(builder);
  if (variable.isDeclaration()) {
    Value* offset = builder.CreateNUWMul(number, dynamic_stride);
    return local_argument(builder, &variable, offset);
  }
  const std::uint64_t size = padded_size(variable);
  auto* type = ArrayType::get(builder.getInt8Ty(), size * copies);
  auto* all = new GlobalVariable(*variable.getParent(), type, false, variable.getLinkage(),
                                 UndefValue::get(type), variable.getName() + "_all", &variable,
                                 GlobalValue::NotThreadLocal, address_space::local);
  all->setAlignment(variable.getAlign());
  return builder.CreateInBoundsPtrAdd(all, builder.CreateNUWMul(number, builder.getInt32(size)));
}

}  // namespace

bool assign_nvptx_groups(Function& entry, const LaunchFacts& facts, KernelInfo& info) {
  const auto [copies, axis] = facts.interleaving;
  Module& module = *entry.getParent();
  SetVector<Function*> users = functions_reaching(
      module, [axis](const GlobalValue& value) { return belongs_to_group(value, axis); });
  users.remove(&entry);
  SmallVector<GlobalVariable*> variables;
  std::uint64_t static_size = 0;
  for (GlobalVariable& variable : make_filter_range(module.globals(), is_local)) {
    variables.push_back(&variable);
    static_size += alignTo(padded_size(variable) * copies, local_alignment);
  }
  if (!users.empty() || static_size > max_static_local_size) return false;
  info.static_local_size = static_size;

  for (GlobalVariable* variable : variables) convertUsersOfConstantsToInstructions(variable);
  Builder builder(entry.getContext());
  builder.SetInsertPointPastAllocas(&entry);
  const auto hidden = [&](std::uint64_t offset) {
    return load_field(builder, builder.getInt32Ty(), entry.getArg(entry.arg_size() - 1), offset);
  };
  Value* count = hidden(offsetof(HiddenArguments, interleaved_groups));
  Value* stride = hidden(offsetof(HiddenArguments, local_stride));
  for (GlobalVariable* variable : variables) {
    const SmallVector<Use*> uses(make_pointer_range(variable->uses()));
    Value* part = part_of(*variable, builder, copies, stride);
    for (Use* use : uses) use->set(part);
  }
  const SmallVector<CallInst*> asked = calls_to(entry, Intrinsic::getName(group_ids[axis]));
  Value* id = assign_group(builder, builder.CreateIntrinsic(group_ids[axis], {}), count, facts);
  for (CallInst* call : asked) call->replaceAllUsesWith(id);
  replace_calls(entry, Intrinsic::getName(group_counts[axis]), count);
  replace_calls(entry, Intrinsic::getName(dynamic_size), stride);
  return true;
}

}  // namespace clutch
