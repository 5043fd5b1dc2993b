// NVIDIA GPUs: PTX text, which the CUDA driver compiles further.

#include <llvm-c/Target.h>
#include <llvm/Target/TargetMachine.h>

#include <ranges>

#include "compiler/build_error.h"
#include "compiler/embedded_files.h"
#include "compiler/passes/address_spaces.h"
#include "compiler/passes/byte_indices.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/constant_space.h"
#include "compiler/passes/fusing.h"
#include "compiler/passes/inline_ptx.h"
#include "compiler/passes/kernel_info.h"
#include "compiler/passes/launch_values.h"
#include "compiler/passes/loose_math.h"
#include "compiler/passes/peepholes.h"
#include "compiler/passes/value_fences.h"
#include "compiler/passes/volatile_variables.h"
#include "compiler/passes/warp_exchanges.h"
#include "compiler/targets/backend.h"
#include "compiler/targets/early_start.h"
#include "compiler/targets/gpu_entry.h"
#include "compiler/targets/llvm_pipeline.h"
#include "compiler/targets/narrow_stores.h"
#include "compiler/targets/nvptx_groups.h"
#include "compiler/targets/nvptx_math.h"

using namespace llvm;

namespace clutch {
namespace {

/// A processor and a version of PTX, each as ten times its number.
struct Dialect {
  unsigned sm;
  unsigned ptx;
};

/// The processors that LLVM knows, each with the oldest PTX that has it and that the builtins need.
constexpr std::array processors = std::to_array<Dialect>({
    {35, 63}, {37, 63},  {50, 63},  {52, 63},  {53, 63},  {60, 63},  {61, 63},  {62, 63},
    {70, 63}, {72, 63},  {75, 63},  {80, 70},  {86, 71},  {87, 74},  {88, 90},  {89, 78},
    {90, 78}, {100, 86}, {101, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88},
});

/// The newest PTX that a driver takes, and that LLVM writes.
unsigned newest_ptx(std::uint32_t driver_version) {
  const unsigned major = driver_version / 1000;
  const unsigned minor = driver_version % 1000 / 10;
  if (major >= 13) return 90;
  // CUDA 12.6 brought no new PTX.
  if (major == 12) return 80 + (minor >= 6 ? std::min(minor, 9U) - 1 : minor);
  return major == 11 ? 70 + std::min(minor, 8U) : 0;
}

Dialect choose_dialect(const Target& target) {
  StringRef digits = target.processor;
  unsigned sm = 0;
  if (!digits.consume_front("sm_") || digits.getAsInteger(10, sm)) {
    reject("'{}' is not an NVIDIA processor, such as sm_90", target.processor);
  }
  for (const Dialect& known : std::views::reverse(processors)) {
    const unsigned ptx = target.driver_version == 0 ? known.ptx : newest_ptx(target.driver_version);
    if (known.sm <= sm && known.ptx <= ptx) return {known.sm, ptx};
  }
  reject("{} or its driver is too old: the least are sm_35 and CUDA 11", target.processor);
}

/// PTX lets an assembler move an earlier store past an acquire fence. Those of CUDA 12.8 to 13.5
/// were tried for each of their processors from sm_90 on, and move no load or store across one.
bool keeps_order_at_acquire(Dialect dialect, std::uint32_t driver_version) {
  return dialect.sm >= 90 && driver_version >= 12080 && driver_version <= 13050;
}

void tune_llvm() {
  set_llvm_options(
      {// Kernels are written for NVIDIA's compiler, which inlines and unrolls far more than LLVM
       // does. A private array stays in registers only if all its loops and callees are flattened.
       "-inline-threshold=3000", "-unroll-threshold=800", "-pragma-unroll-threshold=131072",
       // Eight turns at once for a few dozen instructions. Twice this can treble a kernel's code.
       "-unroll-partial-threshold=400",
       // libdevice's error bounds assume that its own square roots are exact.
       "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"});
}

class NvptxBackend final : public Backend {
 public:
  NvptxBackend(Dialect dialect, std::uint32_t driver_version)
      : sm_(dialect.sm),
        keeps_order_at_acquire_(keeps_order_at_acquire(dialect, driver_version)),
        largest_block_(dialect.sm >= 70 && dialect.ptx >= 81 ? max_large_parameter_block
                                                             : max_parameter_block),
        processor_(clutch::format("sm_{}", dialect.sm)),
        features_(clutch::format("+ptx{}", dialect.ptx)),
        machine_(make_machine(triple, processor_, features_, CodeGenOptLevel::Aggressive)) {}

  std::vector<std::string> front_end_arguments() const override {
    // Sources shared with CUDA take __CUDA_ARCH__ to mean that language. Like NVIDIA's compiler, we
    // fuse a multiply and an add from different statements.
    return {"-triple",
            triple,
            "-target-cpu",
            processor_,
            "-target-feature",
            features_,
            "-U__CUDA_ARCH__",
            "-D__NV_CL_C_VERSION=300",
            "-DFP_FAST_FMA=1",
            "-DFP_FAST_FMAF=1",
            "-ffp-contract=fast-honor-pragmas"};
  }

  std::string_view bitcode_triple() const override { return triple; }

  std::vector<std::string_view> builtin_archives() const override {
    return {embedded::nvptx_builtins(), embedded::libdevice(), embedded::libclc()};
  }

  unsigned simd_width() const override { return 32; }

  TargetMachine& machine() const override { return *machine_; }

  void adapt(Module& module, const Options& options) const override {
    fold_calls(module, "__clutch_processor", sm_);
    module.addModuleFlag(Module::Override, "nvvm-reflect-ftz", options.flush_denormals ? 1 : 0);
    move_constants_to_global(module);
    adapt_inline_ptx(module);
    narrow_atomics(module, "device");
  }

  void make_entry(Function& kernel, KernelInfo& info, Variant variant) const override {
    place_arguments(info, largest_block_);
    Function& entry =
        make_gpu_entry(kernel, info, variant, Attribute::ByVal, address_space::generic);
    // CUDA does not promise that the wait brings textures up to date.
    info.may_start_early = starts_kernels_early() && !info.takes_images;
    const auto& size = info.required_local_size;
    if (size[0] != 0) {
      entry.addFnAttr(has_fixed_group_size(info, variant) ? "nvvm.reqntid" : "nvvm.maxntid",
                      clutch::format("{},{},{}", size[0], size[1], size[2]));
    }
  }

  void simplify(Module& module, const Options& options) const override {
    tune_llvm();
    run_passes(module, *machine_, options.optimize ? "simplify<O3>" : "simplify<O1>",
               {.warp_exchanges = true});
  }

  void settle(Module& module, const Options& options) const override {
    const auto has_fma = [&](const Type* type) { return sm_ >= 53 || !type->isHalfTy(); };
    for (Function& function : module) {
      if (function.isDeclaration()) continue;
      approximate_for_nvptx(function, options);
      fuse_multiply_adds(function, {.has_instruction = has_fma, .is_gpu = true});
      make_math_strict(function);
      place_fences(function, /*vectorizes=*/false);
    }
  }

  LaunchValues find_launch_values(Function& entry, const KernelInfo& /*info*/) const override {
    LaunchValues values = gpu_launch_values(entry, FieldLoads(entry));
    find_calls_by_axis(entry, "llvm.nvvm.read.ptx.sreg.ntid.", values.local_size);
    find_calls_by_axis(entry, "llvm.nvvm.read.ptx.sreg.nctaid.", values.group_count);
    find_calls_by_axis(entry, "llvm.nvvm.read.ptx.sreg.ctaid.", values.group_id);
    find_calls_by_axis(entry, "llvm.nvvm.read.ptx.sreg.tid.", values.local_id);
    return values;
  }

  void limit_groups(Function& entry, const LaunchFacts& facts) const override {
    const std::uint32_t most = largest_group(facts);
    if (most == 0) return;
    if (!entry.hasFnAttribute("nvvm.reqntid") && !entry.hasFnAttribute("nvvm.maxntid")) {
      entry.addFnAttr("nvvm.maxntid", std::to_string(most));
    }
    if (facts.resident_groups != 0) {
      entry.addFnAttr("nvvm.minctasm", std::to_string(facts.resident_groups));
    }
  }

  void optimize(Module& module, const Options& options) const override {
    run_passes(module, *machine_, options.optimize ? "optimize<O3>" : "optimize<O1>",
               {.gpu_passes = true});
  }

  bool assign_groups(Function& entry, const LaunchFacts& facts, KernelInfo& info) const override {
    return assign_nvptx_groups(entry, facts, info);
  }

  Value* hidden_zero(IRBuilderBase& builder) const override { return nvptx_hidden_zero(builder); }

  std::string emit(Module& module, const Options& options) const override {
    if (options.optimize && make_private_variables_plain(module)) {
      run_passes(module, *machine_, "function(sroa)");
    }
    lift_fences(module, nvptx_hidden_zero);
    restore_reciprocals(module);
    if (sm_ >= 100) split_paired_products(module);
    move_uniform_tables_to_constant(module, *machine_);
    expand_vector_indexing(module);
    make_atomics_plain(module);
    // From sm_90 on, the system keeps the start of shared memory for itself.
    preserve_null_pointers(module, sm_ >= 90);
    if (options.optimize) keep_conditions_whole(module);
    if (options.optimize && sm_ >= 61) index_with_dot_products(module);
    if (options.optimize && sm_ >= 70) narrow_barriers(module);
    if (options.optimize && keeps_order_at_acquire_) fence_in_place_of_waits(module);
    // The code generator runs GVN again. On unrolled code, the phis that it would add cost more
    // moves and registers than the instructions that they save.
    set_llvm_options({"-enable-pre=false"});
    std::string ptx =
        guard_narrow_stores(generate_code(module, *machine_, CodeGenFileType::AssemblyFile));
    if (starts_kernels_early()) await_previous_kernel(ptx, module);
    return ptx;
  }

 private:
  static constexpr const char* triple = "nvptx64-nvidia-cuda";

  bool starts_kernels_early() const { return sm_ >= 90; }

  unsigned sm_;
  bool keeps_order_at_acquire_;
  std::uint32_t largest_block_;
  std::string processor_;
  std::string features_;
  std::shared_ptr<TargetMachine> machine_;
};

}  // namespace

std::unique_ptr<Backend> make_nvptx_backend(const Target& target) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  return std::make_unique<NvptxBackend>(choose_dialect(target), target.driver_version);
}

}  // namespace clutch
