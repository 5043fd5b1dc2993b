#include "compiler/passes/gpu_passes.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/LCSSA.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

#include "compiler/passes/array_loops.h"
#include "compiler/passes/early_loads.h"
#include "compiler/passes/narrow_counters.h"
#include "compiler/passes/reading_loops.h"
#include "compiler/passes/search_loops.h"
#include "compiler/passes/shared_products.h"
#include "compiler/passes/short_loops.h"
#include "compiler/passes/strided_loops.h"
#include "compiler/passes/vector_elements.h"

using namespace llvm;

namespace clutch {
namespace {

template <class Pass>
struct Noted : PassInfoMixin<Noted<Pass>> {
  explicit Noted(bool take_notes) : take_notes_(take_notes) {}

  PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) const {
    // A test tries every change.
    if (take_notes_) function.addFnAttr(may_load_early);
    PreservedAnalyses preserved = Pass::run(function, analyses);
    if (take_notes_ && !preserved.template allAnalysesInSetPreserved<AllAnalysesOn<Function>>()) {
      function.getContext().diagnose(DiagnosticInfoGeneric(
          Pass::name().rsplit("::").second + " changed " + function.getName(), DS_Note));
    }
    return preserved;
  }

 private:
  bool take_notes_;
};

}  // namespace

void add_gpu_passes(PassBuilder& builder, bool take_notes) {
  builder.registerVectorizerStartEPCallback([=](FunctionPassManager& passes, auto level) {
    if (level != OptimizationLevel::O3) return;
    passes.addPass(Noted<NarrowCounters>(take_notes));
    passes.addPass(LoopSimplifyPass());
    passes.addPass(Noted<SkipThroughSearches>(take_notes));
    passes.addPass(LoopSimplifyPass());
    passes.addPass(LCSSAPass());
    passes.addPass(Noted<UnrollArrayLoops>(take_notes));
    passes.addPass(Noted<PrepareShortLoops>(take_notes));
    passes.addPass(Noted<UnrollReadingLoops>(take_notes));
  });
  builder.registerVectorizerEndEPCallback([=](FunctionPassManager& passes, auto level) {
    if (level != OptimizationLevel::O3) return;
    passes.addPass(Noted<HoistElements>(take_notes));
    passes.addPass(Noted<ShareProducts>(take_notes));
    passes.addPass(LoopSimplifyPass());
    passes.addPass(Noted<UnrollStridedLoops>(take_notes));
  });
  builder.registerOptimizerLastEPCallback([=](ModulePassManager& passes, auto level, auto) {
    if (level != OptimizationLevel::O3) return;
    passes.addPass(createModuleToFunctionPassAdaptor(Noted<HoistFirstLoads>(take_notes)));
    passes.addPass(createModuleToFunctionPassAdaptor(Noted<HoistLoads>(take_notes)));
  });
}

}  // namespace clutch
