#include "compiler/native.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/library/link_builtins.h"
#include "compiler/passes/address_spaces.h"
#include "compiler/passes/argument_access.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/checks.h"
#include "compiler/passes/group_use.h"
#include "compiler/passes/helper_parameters.h"
#include "compiler/passes/images.h"
#include "compiler/passes/infinities.h"
#include "compiler/passes/inline_ptx.h"
#include "compiler/passes/inlining.h"
#include "compiler/passes/integer_faults.h"
#include "compiler/passes/kernel_info.h"
#include "compiler/passes/kernel_traits.h"
#include "compiler/passes/narrow_sub_groups.h"
#include "compiler/passes/peepholes.h"
#include "compiler/passes/printf.h"
#include "compiler/passes/range_guard.h"
#include "compiler/passes/recursion.h"
#include "compiler/passes/stray_reads.h"
#include "compiler/passes/unset_variables.h"
#include "compiler/passes/zero_local.h"
#include "compiler/targets/llvm_pipeline.h"

using namespace llvm;

namespace clutch {
namespace {

/// Counts the program's global variables. Returns whether any can be written, in which case there
/// can be only one module: two could not share it.
bool count_variables(const Module& module, Executable& executable) {
  // Only the assembler knows the sizes of these.
  executable.global_variable_size = count_assembly_variables(module) * sizeof(std::uint32_t);
  bool is_writable = executable.global_variable_size != 0;
  for (const GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() != address_space::global || variable.isDeclaration() ||
        variable.getName().starts_with("llvm.")) {
      continue;
    }
    executable.global_variable_size +=
        module.getDataLayout().getTypeAllocSize(variable.getValueType());
    is_writable |= !variable.isConstant();
  }
  return is_writable;
}

/// The program is whole, so only its kernels are seen from outside.
void internalize(Module& module) {
  removeFromUsedLists(module, [](Constant* /*used*/) { return true; });
  for (GlobalObject& object : module.global_objects()) {
    const auto* function = dyn_cast<Function>(&object);
    if (object.isDeclaration() || object.getName().starts_with("llvm.")) continue;
    if (function != nullptr && is_kernel(*function)) continue;
    object.setLinkage(GlobalValue::InternalLinkage);
    object.setComdat(nullptr);
  }
}

/// The parts come from several compilations. From here on the target machine alone says what the
/// processor has, and one floating-point mode holds throughout, so that any part inlines anywhere.
void unify_functions(Module& module, const Options& options) {
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    for (const char* name : {"target-cpu", "target-features", "frame-pointer", "denormal-fp-math",
                             "amdgpu-flat-work-group-size", "uniform-work-group-size"}) {
      function.removeFnAttr(name);
    }
    function.addFnAttr("denormal-fp-math-f32", options.flush_denormals ? "preserve-sign" : "ieee");
    if (!options.exact_divide_sqrt) continue;
    for (Instruction& instruction : instructions(function)) {
      instruction.setMetadata(LLVMContext::MD_fpmath, nullptr);
    }
  }
}

/// LLVM takes `restrict` to mean that no barrier changes the memory, but other work-items write it
/// through the same pointer.
void drop_restrict_across_barriers(Module& module) {
  const auto synchronizes = [](const GlobalValue& value) {
    return value.getName() == "__clutch_barrier" || value.getName() == "__clutch_fence" ||
           value.getName() == "__clutch_sync_lanes" ||
           value.getName() == "__clutch_narrow_sync_lanes";
  };
  for (Function* function : functions_reaching(module, synchronizes)) {
    for (Argument& argument : function->args()) argument.removeAttr(Attribute::NoAlias);
  }
}

void mark_printing_kernels(Module& module, std::vector<KernelInfo>& kernels) {
  const auto printing = functions_reaching(
      module, [](const GlobalValue& value) { return value.getName() == printf_reserve; });
  for (KernelInfo& kernel : kernels) {
    kernel.prints = printing.contains(module.getFunction(kernel.name));
  }
}

void mark_recursive_kernels(Module& module, std::vector<KernelInfo>& kernels) {
  const auto recursive = functions_reaching_recursion(module);
  for (KernelInfo& kernel : kernels) {
    kernel.recurses = recursive.contains(module.getFunction(kernel.symbol));
  }
}

/// The program's own names may hold letters that the assembler refuses, or be those of a kernel's
/// symbol or of the C library's functions.
void rename_internal_symbols(Module& module) {
  for (GlobalValue& value : module.global_values()) {
    if (!value.hasLocalLinkage()) continue;
    // SPIR-V need not name anything, and the prefix alone is no name in PTX.
    std::string name = value.hasName() ? value.getName().str() : "unnamed";
    std::ranges::replace_if(name, [](char letter) { return !isAlnum(letter); }, '_');
    value.setName(internal_prefix + name);
  }
}

void add_builtins(Module& module, const Backend& backend, const Executable& executable,
                  const Options& options) {
  const SetVector<Function*> sub_group_users = functions_using_sub_groups(module);
  link_builtins(module, backend.builtin_archives());
  if (narrow_sub_groups(module, executable.kernels, sub_group_users, backend.simd_width())) {
    link_builtins(module, backend.builtin_archives());
  }
  internalize(module);
  reject_mismatched_calls(module);
  fold_calls(module, "__clutch_simd_width", backend.simd_width());
  fold_calls(module, "__clutch_fast_variant", executable.variant == Variant::fast);
  fold_calls(module, "__clutch_relaxed_math", options.relaxed_math);
  fold_calls(module, "__clutch_flush_denormals", options.flush_denormals);
  unify_functions(module, options);
  drop_restrict_across_barriers(module);
}

}  // namespace

Executable make_executable(Module& module, const Backend& backend, const CompileJob& job,
                           const Options& options) {
  Executable executable{.target = job.target,
                        .variant = job.variant,
                        .build_id = std::string(build_id()),
                        .max_registers = options.max_registers,
                        .optimization_level = options.optimization_level,
                        .verbose = options.verbose};
  const bool has_state = count_variables(module, executable);
  if (has_state || job.target.family == TargetFamily::cpu) executable.variant = Variant::general;
  keep_specialized_kernel(module, job.specialization);
  for (const Function& function : module) {
    if (is_kernel(function)) executable.kernels.push_back(describe_kernel(function));
  }

  keep_infinities(module);
  call_kernel_bodies(module);
  internalize(module);
  keep_unset_local_variables(module);
  (options.zero_private ? zero_private_memory : fill_unset_variables)(module);
  run_passes(module, backend.machine(), "globaldce,function(sroa)");
  if (options.zero_local) zero_local_memory(module);
  define_stray_elements(module);
  note_helpers(module);
  unfold_recursion(module);
  find_group_use(module, executable.kernels);
  if (job.target.family != TargetFamily::cpu) guard_ranges(module, executable.kernels);
  lower_printf(module, executable);
  expand_small_powers(module);
  find_build_dependent_kernels(module, executable.kernels);
  add_builtins(module, backend, executable, options);
  mark_printing_kernels(module, executable.kernels);
  find_filtering_kernels(module, executable.kernels);
  settle_image_code(module, job.specialization);
  backend.adapt(module, options);
  inline_into_kernels(module, backend.machine());
  find_kernel_traits(module, executable.kernels);
  look_up_images_in_helpers(module);
  backend.adapt_helpers(module);
  pass_launch_to_helpers(module);
  rename_internal_symbols(module);
  lower_image_arguments(module, backend.machine(), executable.kernels, job.specialization);

  for (KernelInfo& info : executable.kernels) {
    Function& kernel = *module.getFunction(info.name);
    find_written_arguments(kernel, info);
    info.takes_any_group = job.target.family == TargetFamily::nvptx && !has_state &&
                           kernel.hasFnAttribute(spirv_attribute);
    backend.make_entry(kernel, info, executable.variant);
    info.specializable &= options.optimize && !has_state && !info.arguments_in_memory;
  }
  backend.simplify(module, options);
  backend.settle(module, options);
  if (any_of(executable.kernels, std::mem_fn(&KernelInfo::specializable))) {
    raw_string_ostream bitcode(executable.settled);
    WriteBitcodeToFile(module, bitcode);
  }
  backend.optimize(module, options);
  finish_executable(module, backend, options, executable);
  return executable;
}

void finish_executable(Module& module, const Backend& backend, const Options& options,
                       Executable& executable) {
  finish_divisors(module, [&](IRBuilderBase& builder) { return backend.hidden_zero(builder); });
  // The CPU's loops are not unrolled, so it keeps arrays in memory that a GPU has in registers.
  settle_unset_variables(module, executable.target.family == TargetFamily::cpu ? 256 : 0);
  reject_undefined(module);
  mark_recursive_kernels(module, executable.kernels);
  executable.code = backend.emit(module, options);
}

}  // namespace clutch
