#include "compiler/passes/images.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>

#include <functional>

#include "abi/image_descriptor.h"
#include "compiler/build_error.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/kernel_entry.h"
#include "compiler/targets/llvm_pipeline.h"

using namespace llvm;

namespace clutch {
namespace {

using Kind = ArgumentInfo::Kind;

/// As builtins/images.h numbers them. The two share the descriptor's last field.
constexpr unsigned format_field = 6;
constexpr unsigned texture_field = 7;
constexpr const char* field_function = "__clutch_descriptor_field";
/// Gives the kernel's table, which has a row of every field for each number of an image.
constexpr const char* table_function = "__clutch_descriptor_table";
constexpr unsigned field_count = texture_field + 1;

StructType* descriptor_type(LLVMContext& context) {
  static_assert(offsetof(ImageDescriptor, format) == 22 && sizeof(ImageDescriptor) == 24);
  Type* pitch = Type::getInt32Ty(context);
  Type* size = Type::getInt16Ty(context);
  return StructType::get(Type::getInt64Ty(context), pitch, pitch, size, size, size, size);
}

/// An empty function like `kernel`, whose images and samplers have their real types.
Function& retyped(Function& kernel, const KernelInfo& info) {
  LLVMContext& context = kernel.getContext();
  SmallVector<Type*> types(kernel.getFunctionType()->params());
  AttributeList attributes = kernel.getAttributes();
  for (const auto [index, argument] : enumerate(info.arguments)) {
    if (!argument.is_image_or_sampler()) continue;
    types[index] = Type::getIntNTy(context, 8 * sizeof(SamplerBits));
    if (argument.kind == Kind::image) types[index] = descriptor_type(context);
    attributes = attributes.removeParamAttributes(context, index);
  }
  Function& function = *Function::Create(FunctionType::get(kernel.getReturnType(), types, false),
                                         kernel.getLinkage(), "", kernel.getParent());
  function.setCallingConv(kernel.getCallingConv());
  function.setAttributes(attributes);
  return function;
}

/// In the kernel's code, an image is a number: its place among the arguments. The number is known
/// here unless the program chooses between images as it runs.
Value* descriptor_field(Builder& builder, CallInst& call, const KernelInfo& info,
                        ArrayRef<std::uint32_t> constants) {
  Value* number = call.getArgOperand(0);
  if (auto* instruction = dyn_cast<Instruction>(number)) {
    if (Constant* known = ConstantFoldInstruction(instruction, call.getDataLayout()))
      number = known;
  }
  const unsigned field = cast<ConstantInt>(call.getArgOperand(1))->getZExtValue();
  const auto field_of = [&](unsigned index) -> Value* {
    if (field == format_field && !constants.empty()) return builder.getInt64(constants[index]);
    if (field == texture_field && (constants.empty() || !(constants[index] & texture_offered))) {
      return builder.getInt64(0);
    }
    Value* descriptor = call.getFunction()->getArg(index);
    Value* value = builder.CreateZExt(
        builder.CreateExtractValue(descriptor, std::min(field, format_field)), call.getType());
    const std::uint32_t high = field == texture_field ? constants[index] >> texture_high_shift : 0;
    return high == 0 ? value : builder.CreateOr(value, high << 16);
  };
  Value* answer = nullptr;
  for (const auto [index, argument] : enumerate(info.arguments)) {
    if (argument.kind != Kind::image) continue;
    Value* chosen = builder.CreateICmpEQ(number, builder.getInt64(index + 1));
    if (chosen == builder.getFalse()) continue;
    answer = answer ? builder.CreateSelect(chosen, field_of(index), answer) : field_of(index);
  }
  // The code of a kernel with no images can still name one, where it never runs.
  return answer ? answer : builder.getInt64(0);
}

void fill_descriptor_table(Function& kernel, const KernelInfo& info) {
  if (calls_to(kernel, table_function).empty()) return;
  Builder builder(&*kernel.getEntryBlock().begin());
  Type* word = builder.getInt64Ty();
  Value* table =
      builder.CreateAlloca(ArrayType::get(word, (info.arguments.size() + 1) * field_count));
  builder.SetInsertPointPastAllocas(&kernel);
  const FunctionCallee read =
      kernel.getParent()->getOrInsertFunction(field_function, word, word, builder.getInt32Ty());
  for (const auto [index, argument] : enumerate(info.arguments)) {
    for (unsigned field = 0; argument.kind == Kind::image && field < field_count; ++field) {
      builder.CreateStore(
          builder.CreateCall(read, {builder.getInt64(index + 1), builder.getInt32(field)}),
          builder.CreateConstInBoundsGEP1_64(word, table, (index + 1) * field_count + field));
    }
  }
  replace_calls(kernel, table_function, builder.CreateAddrSpaceCast(table, builder.getPtrTy()));
}

void lower_kernel(Function& kernel, const KernelInfo& info, ArrayRef<std::uint32_t> constants) {
  Function& lowered = retyped(kernel, info);
  move_body(kernel, lowered);
  Builder builder(&*lowered.getEntryBlock().begin());
  for (const auto [index, described] : enumerate(info.arguments)) {
    Argument& old = *kernel.getArg(index);
    Value* value = lowered.getArg(index);
    if (described.kind == Kind::image) value = builder.getInt64(index + 1);
    if (described.kind == Kind::sampler && !constants.empty()) {
      value = builder.getInt32(constants[index]);
    }
    if (described.is_image_or_sampler()) value = builder.CreateIntToPtr(value, old.getType());
    old.replaceAllUsesWith(value);
  }
  replace_calls(lowered, field_function, [&](Builder& at, CallInst& call) {
    return descriptor_field(at, call, info, constants);
  });
  lowered.takeName(&kernel);
  kernel.eraseFromParent();
}

/// Only those that are still read once the samplers have decided each branch.
void find_used_textures(Module& module, TargetMachine& machine, KernelInfo& info) {
  run_passes(module, machine, "function(sccp,early-cse,simplifycfg,adce)");
  for (auto [argument, described] : zip(module.getFunction(info.name)->args(), info.arguments)) {
    described.textured = described.kind == Kind::image && any_of(argument.users(), [](User* user) {
                           const auto* field = dyn_cast<ExtractValueInst>(user);
                           return field == nullptr || field->getIndices()[0] == format_field;
                         });
  }
}

/// Whether this is floating-point arithmetic, or hands such a value to a builtin that is not for
/// images. A format makes some channels constants, and changes the code around the arithmetic. The
/// optimiser may then fuse, reorder or round it differently.
bool computes_with_floats(const Instruction& instruction) {
  const auto is_float = [](const Value* value) { return value->getType()->isFPOrFPVectorTy(); };
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr) return isa<BinaryOperator>(instruction) && is_float(&instruction);
  const Function* callee = call->getCalledFunction();
  const bool is_builtin = callee != nullptr && callee->isDeclaration();
  if (is_builtin && callee->getName().contains_insensitive("image")) return false;
  return (is_builtin || call->isInlineAsm()) && any_of(call->args(), is_float);
}

bool has_linear_sampler(const Module& module) {
  const Function* initializer = module.getFunction("__translate_sampler_initializer");
  return initializer != nullptr && any_of(initializer->users(), [](const User* user) {
           const auto* call = dyn_cast<CallInst>(user);
           const auto* bits = call ? dyn_cast<ConstantInt>(call->getArgOperand(0)) : nullptr;
           return bits == nullptr || (bits->getZExtValue() & linear_filter) != 0;
         });
}

}  // namespace

void find_build_dependent_kernels(Module& module, MutableArrayRef<KernelInfo> kernels) {
  if (none_of(kernels, std::mem_fn(&KernelInfo::takes_images))) return;
  const auto computing = functions_reaching(module, [](const GlobalValue& value) {
    const auto* function = dyn_cast<Function>(&value);
    return function != nullptr && any_of(instructions(*function), computes_with_floats);
  });
  for (KernelInfo& kernel : kernels) {
    kernel.specializing_changes_bits = computing.contains(module.getFunction(kernel.name));
  }
}

void find_filtering_kernels(Module& module, MutableArrayRef<KernelInfo> kernels) {
  if (none_of(kernels, std::mem_fn(&KernelInfo::takes_images))) return;
  const auto filtering = functions_reaching(
      module, [](const GlobalValue& value) { return value.getName() == "__clutch_image_sample"; });
  for (KernelInfo& kernel : kernels) {
    kernel.may_filter = filtering.contains(module.getFunction(kernel.name));
    kernel.has_linear_sampler = kernel.may_filter && has_linear_sampler(module);
  }
}

void keep_specialized_kernel(Module& module, const Specialization& specialization) {
  if (specialization.kernel.empty()) return;
  const Function* kept = module.getFunction(specialization.kernel);
  if (kept == nullptr || !is_kernel(*kept) ||
      (!specialization.constants.empty() && kept->arg_size() != specialization.constants.size())) {
    reject("the specialization does not fit kernel '{}'", specialization.kernel);
  }
  for (Function& function : make_early_inc_range(module)) {
    if (is_kernel(function) && &function != kept && function.use_empty())
      function.eraseFromParent();
  }
}

void settle_image_code(Module& module, const Specialization& specialization) {
  fold_calls(module, "__clutch_specialized", !specialization.constants.empty());
  if (specialization.constants.empty()) return;
  for (Function& function : module) {
    if (!function.getName().starts_with("__clutch_image_")) continue;
    function.removeFnAttr(Attribute::NoInline);
    function.addFnAttr(Attribute::AlwaysInline);
  }
}

SetVector<Function*> functions_using_images(Module& module) {
  return functions_reaching(
      module, [](const GlobalValue& value) { return value.getName() == field_function; });
}

void look_up_images_in_helpers(Module& module) {
  for (Function* function : functions_using_images(module)) {
    if (is_kernel(*function)) continue;
    replace_calls(*function, field_function, [&](Builder& builder, CallInst& call) {
      Value* table =
          builder.CreateCall(module.getOrInsertFunction(table_function, builder.getPtrTy()));
      Value* field = builder.CreateInBoundsGEP(ArrayType::get(call.getType(), field_count), table,
                                               {call.getArgOperand(0), call.getArgOperand(1)});
      return builder.CreateLoad(call.getType(), field);
    });
  }
}

void lower_image_arguments(Module& module, TargetMachine& machine,
                           MutableArrayRef<KernelInfo> kernels,
                           const Specialization& specialization) {
  for (KernelInfo& info : kernels) {
    Function& kernel = *module.getFunction(info.name);
    fill_descriptor_table(kernel, info);
    if (none_of(info.arguments, std::mem_fn(&ArgumentInfo::is_image_or_sampler)) &&
        calls_to(kernel, field_function).empty()) {
      continue;
    }
    if (info.name != specialization.kernel || specialization.constants.empty()) {
      lower_kernel(kernel, info, {});
    } else {
      lower_kernel(kernel, info, specialization.constants);
      find_used_textures(module, machine, info);
    }
  }
}

}  // namespace clutch
