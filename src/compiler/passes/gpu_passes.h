#pragma once

namespace llvm {
class PassBuilder;
}

namespace clutch {

/// The attribute of a function that is built with LaunchFacts::loads_early.
constexpr const char* may_load_early = "clutch-may-load-early";

/// Adds the passes that shape code for a GPU to LLVM's O3 pipeline, around its last unroller. None
/// of them uses an instruction of one target, or changes a result's bits. With `take_notes`, the
/// build log names each that changes a function.
void add_gpu_passes(llvm::PassBuilder& builder, bool take_notes);

}  // namespace clutch
