#include "compiler/targets/llvm_pipeline.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

#include "compiler/build_error.h"
#include "compiler/passes/gpu_passes.h"
#include "compiler/passes/known_counts.h"
#include "compiler/passes/loop_addresses.h"
#include "compiler/passes/narrow_counters.h"
#include "compiler/passes/stray_reads.h"
#include "compiler/passes/unroll_counts.h"
#include "compiler/passes/warp_exchanges.h"
#include "compiler/targets/structurizer_guard.h"

using namespace llvm;

/// Where LLVM was built with Polly, Clang asks for it. Answering here keeps it out of the program.
PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](PassBuilder& /*builder*/) {}};
}

/// The link stands this in for the initialisers of the targets that lld names and we leave out.
extern "C" void clutch_absent_target() {}

namespace clutch {
namespace {

/// A kernel has no C library, and its own function named `free` or `sinf` is not the library's.
TargetLibraryInfoImpl no_library(const TargetMachine& machine) {
  TargetLibraryInfoImpl library(machine.getTargetTriple());
  library.disableAllFunctions();
  return library;
}

/// LLVM's straight-line strength reduction takes about the cube of a function's length.
class LongFunctionGate final : public OptPassGate {
 public:
  explicit LongFunctionGate(Module& module)
      : module_(module), previous_(module.getContext().getOptPassGate()) {
    module.getContext().setOptPassGate(*this);
  }
  ~LongFunctionGate() override { module_.getContext().setOptPassGate(previous_); }

  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef pass, StringRef subject) const override {
    constexpr unsigned most_instructions = 3000;
    if (pass != "slsr") return true;
    const Function* function = module_.getFunction(subject.split('(').second.rsplit(')').first);
    return function == nullptr || function->getInstructionCount() <= most_instructions;
  }

 private:
  Module& module_;
  OptPassGate& previous_;
};

bool add_stage(PassBuilder& builder, StringRef name, ModulePassManager& passes) {
  const auto [stage, digit] = name.split("<O");
  if (stage != "simplify" && stage != "optimize") return false;
  const OptimizationLevel level = digit == "3>"   ? OptimizationLevel::O3
                                  : digit == "2>" ? OptimizationLevel::O2
                                                  : OptimizationLevel::O1;
  if (stage == "simplify") {
    builder.invokePipelineStartEPCallbacks(passes, level);
    passes.addPass(builder.buildModuleSimplificationPipeline(level, ThinOrFullLTOPhase::None));
  } else {
    passes.addPass(builder.buildModuleOptimizationPipeline(level, ThinOrFullLTOPhase::None));
  }
  return true;
}

}  // namespace

std::shared_ptr<TargetMachine> make_machine(StringRef triple, StringRef processor,
                                            StringRef features, CodeGenOptLevel level) {
  std::string problem;
  const llvm::Target* target = TargetRegistry::lookupTarget(Triple(triple), problem);
  if (target == nullptr) reject("{}", problem);
  return std::shared_ptr<TargetMachine>(target->createTargetMachine(
      Triple(triple), processor, features, TargetOptions(), Reloc::PIC_, std::nullopt, level));
}

void set_llvm_options(ArrayRef<const char*> options) {
  SmallVector<const char*> words = {"clutch-cc"};
  append_range(words, options);
  cl::ParseCommandLineOptions(static_cast<int>(words.size()), words.data());
}

void run_passes(Module& module, TargetMachine& machine, StringRef pipeline, Tuning tuning) {
  PipelineTuningOptions options;
  // As in LLVM's own pipelines. A GPU has instructions for pairs of halves, and some for floats.
  options.LoopVectorization = !pipeline.contains("<O1>");
  options.SLPVectorization = options.LoopVectorization;
  options.LoopInterleaving = false;
  options.LoopUnrolling = tuning.unroll;
  PassInstrumentationCallbacks callbacks;
  tolerate_stray_reads(callbacks);
  PassBuilder builder(&machine, options, std::nullopt, &callbacks);
  if (tuning.gpu_passes) add_gpu_passes(builder, tuning.take_notes);
  builder.registerPipelineParsingCallback([&](StringRef name, ModulePassManager& passes, auto) {
    return add_stage(builder, name, passes);
  });
  builder.registerPipelineParsingCallback([](StringRef name, FunctionPassManager& passes, auto) {
    if (!name.consume_front("prepare-known-loops")) return false;
    passes.addPass(NarrowCounters());
    passes.addPass(LoopSimplifyPass());
    passes.addPass(FixLoopCounts());
    passes.addPass(ChooseUnrollCounts(name == "<more>"));
    passes.addPass(WidenLoopAddresses());
    return true;
  });
  if (tuning.warp_exchanges) {
    // This place comes after each round of inlining, and before any load or store is moved.
    builder.registerPeepholeEPCallback(
        [](FunctionPassManager& passes, auto) { passes.addPass(SynchronizeWarpExchanges()); });
  }

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  functions.registerPass([&] { return TargetLibraryAnalysis(no_library(machine)); });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  // This pass makes invalid code of a table of pointers that lies in a named address space.
  callbacks.registerShouldRunOptionalPassCallback(
      [](StringRef pass, const Any& /*unit*/) { return pass != "RelLookupTableConverterPass"; });

  ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) {
    reject("internal compiler error: {}", toString(std::move(error)));
  }
  passes.run(module, modules);
}

std::string generate_code(Module& module, TargetMachine& machine, CodeGenFileType type) {
  std::string problems;
  if (raw_string_ostream report(problems); verifyModule(module, &report)) {
    reject("internal compiler error: {}", problems);
  }
  SmallString<0> code;
  raw_svector_ostream stream(code);
  const LongFunctionGate gate(module);
  GuardedPassManager passes;
  passes.add(new TargetLibraryInfoWrapperPass(no_library(machine)));
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    reject("LLVM cannot write code for {}", machine.getTargetTriple().str());
  }
  passes.run(module);
  return code.str().str();
}

}  // namespace clutch
