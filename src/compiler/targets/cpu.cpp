// The host's CPU: a shared object. Clang's own types and names for the host do not match libclc's,
// so the front end compiles for NVPTX, and the module is retargeted once it has its builtins.

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include "compiler/build_error.h"
#include "compiler/embedded_files.h"
#include "compiler/passes/barriers.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/fusing.h"
#include "compiler/passes/launch_values.h"
#include "compiler/passes/loose_math.h"
#include "compiler/passes/value_fences.h"
#include "compiler/targets/backend.h"
#include "compiler/targets/cpu_entry.h"
#include "compiler/targets/cpu_stack.h"
#include "compiler/targets/cpu_sums.h"
#include "compiler/targets/llvm_pipeline.h"
#include "compiler/targets/shared_object.h"

using namespace llvm;

namespace clutch {
namespace {

std::string host_features() {
  SubtargetFeatures features;
  for (const auto& feature : sys::getHostCPUFeatures()) {
    features.AddFeature(feature.getKey(), feature.getValue());
  }
  return features.getString();
}

/// In OpenCL C, dividing by zero or overflowing gives some value. The CPU would raise a signal.
void guard_division(Instruction& division) {
  IRBuilder<> builder(&division);
  Type* type = division.getType();
  Value* divisor = builder.CreateFreeze(division.getOperand(1));
  Value* faults = builder.CreateIsNull(divisor);
  if (division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem) {
    Value* least = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
    division.setOperand(0, builder.CreateFreeze(division.getOperand(0)));
    faults = builder.CreateOr(
        faults, builder.CreateAnd(builder.CreateICmpEQ(division.getOperand(0), least),
                                  builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))));
  }
  division.setOperand(1, builder.CreateSelect(faults, ConstantInt::get(type, 1), divisor));
}

/// A GPU clamps a floating-point number that is out of an integer's range, and programs rely on it.
/// It converts to 32 bits at least.
void saturate_conversion(Instruction& conversion) {
  IRBuilder<> builder(&conversion);
  Type* type = conversion.getType();
  Value* clamped = builder.CreateIntrinsic(
      type->getWithNewBitWidth(std::max(32U, type->getScalarSizeInBits())),
      isa<FPToUIInst>(conversion) ? Intrinsic::fptoui_sat : Intrinsic::fptosi_sat,
      conversion.getOperand(0));
  conversion.replaceAllUsesWith(builder.CreateTrunc(clamped, type));
}

void reject_gpu_code(const CallInst& call) {
  const auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand());
  const Function* callee = call.getCalledFunction();
  if ((assembly != nullptr && !assembly->getAsmString().empty()) ||
      (callee != nullptr && callee->getName().starts_with("llvm.nvvm."))) {
    reject("inline assembly and a GPU's own builtins cannot run on the CPU device");
  }
}

class CpuBackend final : public Backend {
 public:
  std::vector<std::string> front_end_arguments() const override {
    return {"-triple", std::string(bitcode_triple()), "-U__NVPTX__", "-U__PTX__"};
  }

  std::string_view bitcode_triple() const override { return "nvptx64-nvidia-cuda"; }

  std::vector<std::string_view> builtin_archives() const override {
    return {embedded::cpu_builtins(), embedded::libclc()};
  }

  unsigned simd_width() const override { return 1; }

  TargetMachine& machine() const override { return *machine_; }

  void adapt(Module& module, const Options& /*options*/) const override {
    module.setTargetTriple(machine_->getTargetTriple());
    module.setDataLayout(machine_->createDataLayout());
    fold_calls(module, "__clutch_processor", 0);
    StripDebugInfo(module);
    for (Function& function : module) {
      // The host's threads keep denormals, which the options allow.
      function.removeFnAttr("denormal-fp-math-f32");
      for (Instruction& instruction : instructions(function)) {
        if (instruction.isIntDivRem()) guard_division(instruction);
        if (isa<FPToUIInst, FPToSIInst>(instruction)) saturate_conversion(instruction);
        if (const auto* call = dyn_cast<CallInst>(&instruction)) reject_gpu_code(*call);
      }
    }
  }

  void adapt_helpers(Module& module) const override {
    make_helpers_resumable(module);
    guard_recursion(module);
  }

  void make_entry(Function& kernel, KernelInfo& info, Variant /*variant*/) const override {
    make_cpu_entry(kernel, info);
  }

  void simplify(Module& module, const Options& options) const override {
    // These are not worth their compile time on a core that reorders instructions itself. The
    // scheduler's grows with the cube of a block's length.
    set_llvm_options({"-enable-epilogue-vectorization=false", "-enable-misched=false"});
    if (options.gpu_passes) {
      run_passes(module, *machine_, "simplify<O3>");
      return;
    }
    run_passes(module, *machine_, options.optimize ? "simplify<O2>" : "simplify<O1>",
               {.unroll = false});
  }

  void settle(Module& module, const Options& options) const override {
    if (options.optimize) vectorize_loose_sums(module, *machine_);
    const bool is_x86 = machine_->getTargetTriple().isX86();
    const bool fuses = !is_x86 || machine_->getMCSubtargetInfo()->checkFeatures("+fma");
    const auto has_fma = [&](const Type* type) { return fuses && !type->isHalfTy(); };
    for (Function& function : module) {
      if (function.isDeclaration()) continue;
      share_reciprocals(function, /*of_roots=*/false);
      if (is_x86) order_zeros(function);
      fuse_multiply_adds(function, {.has_instruction = has_fma});
      make_math_strict(function);
      place_fences(function, /*vectorizes=*/true);
    }
  }

  LaunchValues find_launch_values(Function& entry, const KernelInfo& info) const override {
    return cpu_launch_values(entry, info);
  }

  void optimize(Module& module, const Options& options) const override {
    if (options.gpu_passes) {
      run_passes(module, *machine_, "optimize<O3>", {.gpu_passes = true, .take_notes = true});
      return;
    }
    run_passes(module, *machine_, options.optimize ? "optimize<O2>" : "optimize<O1>",
               {.unroll = false});
  }

  bool assign_groups(Function& entry, const LaunchFacts& facts, KernelInfo& info) const override {
    assign_cpu_groups(entry, facts, info);
    return true;
  }

  Value* hidden_zero(IRBuilderBase& builder) const override { return fenced_zero(builder); }

  std::string emit(Module& module, const Options& /*options*/) const override {
    limit_stacks(module);
    lift_fences(module);
    run_passes(module, *machine_, "globaldce");
    // The code generator calls these for what the processor has no instruction for.
    return link_shared_object(generate_code(module, *machine_, CodeGenFileType::ObjectFile),
                              {"libc.so.6", "libm.so.6", "libgcc_s.so.1"});
  }

 private:
  std::shared_ptr<TargetMachine> machine_ = make_machine(
      sys::getProcessTriple(), sys::getHostCPUName(), host_features(), CodeGenOptLevel::Less);
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  InitializeNativeTargetAsmParser();
  return std::make_unique<CpuBackend>();
}

}  // namespace clutch
