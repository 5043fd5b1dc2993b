#include "compiler/specialize.h"

#include <llvm/Bitcode/BitcodeReader.h>

#include "compiler/build_error.h"
#include "compiler/native.h"
#include "compiler/passes/gpu_passes.h"
#include "compiler/passes/integer_faults.h"
#include "compiler/passes/interleavable.h"
#include "compiler/passes/interleave.h"
#include "compiler/passes/known_numbers.h"
#include "compiler/passes/regions.h"
#include "compiler/targets/llvm_pipeline.h"

using namespace llvm;

namespace clutch {
namespace {

void check_facts(const LaunchFacts& facts, const KernelInfo& info) {
  if (!info.specializable) reject("kernel '{}' cannot be specialized", info.name);
  for (const LaunchFacts::Integer& integer : facts.integers) {
    if (integer.argument >= info.arguments.size() || !info.arguments[integer.argument].foldable) {
      reject("argument {} of kernel '{}' is not an integer that can be folded", integer.argument,
             info.name);
    }
  }
  if (!facts.regions.empty() && facts.regions.size() != info.arguments.size()) {
    reject("kernel '{}' has {} arguments, but there are regions for {}", info.name,
           info.arguments.size(), facts.regions.size());
  }
  if (facts.interleaving.groups == 0 || facts.interleaving.axis >= facts.global_size.size()) {
    reject("interleaving takes at least one group, and an axis from 0 to 2");
  }
  for (const auto [known, required] : zip_equal(facts.local_size, info.required_local_size)) {
    if (known != 0 && required != 0 && known != required) {
      reject("kernel '{}' requires another local size", info.name);
    }
  }
}

/// The code of the program's other kernels is never read.
std::unique_ptr<Module> read_kernel(StringRef bitcode, StringRef symbol, const Backend& backend,
                                    LLVMContext& context) {
  auto module = getLazyBitcodeModule({bitcode, "settled"}, context);
  if (!module) reject("a binary cannot be read: {}", toString(module.takeError()));
  for (Function& function : **module) {
    if (!function.hasLocalLinkage() && function.getName() != symbol) function.deleteBody();
  }
  if (llvm::Error error = (*module)->materializeAll()) {
    reject("a binary cannot be read: {}", toString(std::move(error)));
  }
  run_passes(**module, backend.machine(), "globaldce");
  return std::move(*module);
}

/// This comes after the optimiser, which may have unrolled the loops that held barriers.
void interleave_groups(Function& entry, const Backend& backend, const LaunchFacts& facts,
                       KernelInfo& info) {
  const unsigned copies = facts.interleaving.groups;
  if (copies == 1 || !info.interleavable || info.recurses || !can_interleave(entry, copies) ||
      !backend.assign_groups(entry, facts, info)) {
    return;
  }
  Module& module = *entry.getParent();
  run_passes(module, backend.machine(), "function(lower-switch,lcssa)");
  interleave(entry, copies);
  constexpr std::string_view tidy = "early-cse,instcombine<no-verify-fixpoint>,adce,simplifycfg";
  run_passes(module, backend.machine(),
             clutch::format("function(sroa,{},{}),globaldce", tidy, tidy));
  info.interleaving = facts.interleaving;
}

}  // namespace

Executable specialize(Executable base, const Backend& backend, const Specialization& specialization,
                      const Options& options, LLVMContext& context) {
  const std::string bitcode = std::exchange(base.settled, {});
  std::erase_if(base.kernels,
                [&](const KernelInfo& kernel) { return kernel.name != specialization.kernel; });
  if (base.kernels.empty()) reject("there is no kernel '{}'", specialization.kernel);
  KernelInfo& info = base.kernels.front();
  const LaunchFacts& facts = specialization.facts;
  check_facts(facts, info);
  info.specializable = false;

  const std::unique_ptr<Module> module = read_kernel(bitcode, info.symbol, backend, context);
  Function& entry = *module->getFunction(info.symbol);
  let_integers_wrap(*module);
  const bool is_gpu = base.target.family != TargetFamily::cpu;
  // The CPU's divisions have guards already.
  if (is_gpu) guard_divisors(*module);
  const LaunchValues values = backend.find_launch_values(entry, info);
  separate_regions(entry, values, facts, info);
  apply_known_numbers(values, facts, info, base.variant);
  backend.limit_groups(entry, facts);
  if (facts.loads_early) entry.addFnAttr(may_load_early);

  backend.simplify(*module, options);
  if (facts.unrolls_more) {
    run_passes(*module, backend.machine(), "function(prepare-known-loops<more>)");
  } else if (is_gpu || options.gpu_passes) {
    run_passes(*module, backend.machine(), "function(prepare-known-loops)");
  }
  backend.optimize(*module, options);
  interleave_groups(entry, backend, facts, info);
  finish_executable(*module, backend, options, base);
  return base;
}

}  // namespace clutch
