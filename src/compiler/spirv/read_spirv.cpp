#include "compiler/spirv/read_spirv.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <sys/mman.h>

#include <span>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "abi/spirv.h"
#include "abi/spirv_words.h"
#include "base/descriptor.h"
#include "base/shared_library.h"
#include "compiler/build_error.h"
#include "compiler/embedded_files.h"
#include "compiler/spirv/conventions.h"
#include "compiler/spirv/leftovers.h"
#include "compiler/spirv/retarget.h"
#include "compiler/spirv/translator_abi.h"

namespace clutch {
namespace {

/// Debian 12's validator takes a module that reads a clock for a shader, and refuses an array as
/// printf's format. So it is shown an undefined value in place of each such instruction.
void hide_false_faults(SpirvWords& module) {
  constexpr std::uint32_t opencl_printf = 184, capability_kernel = 6, capability_clock = 5055;
  for (const SpirvInstruction& instruction : module.instructions()) {
    const SpirvOp op = instruction.op();
    const std::span operands = instruction.operands();
    if (op == SpirvOp::capability && operands.size() == 1 && operands[0] == capability_clock) {
      operands[0] = capability_kernel;
    } else if ((op == SpirvOp::read_clock && operands.size() == 3) ||
               (op == SpirvOp::extended_instruction && operands.size() > 4 &&
                operands[3] == opencl_printf)) {
      instruction.rewrite(SpirvOp::undef, 2);
    }
  }
}

/// The translator trusts its input.
void validate(const std::string& bytes) {
  SpirvWords module(bytes);
  hide_false_faults(module);

  // Its OpenCL environments know only of SPIR-V 1.2.
  static_assert(newest_spirv_minor == 4);
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_4);
  std::string complaints;
  tools.SetMessageConsumer([&](spv_message_level_t /*level*/, const char* /*source*/,
                               const spv_position_t& /*place*/,
                               const char* message) { complaints += message; });
  if (!tools.Validate(module.words().data(), module.words().size())) {
    reject("the SPIR-V module is invalid: {}", complaints);
  }
}

/// It takes milliseconds to start, which builds from source do not pay.
SharedLibrary open_translator() {
  const Descriptor file(memfd_create("spirv-translator", MFD_CLOEXEC));
  if (!file) fail_with_errno("memfd_create");
  file.write(embedded::spirv_translator());
  return SharedLibrary(format("/proc/self/fd/{}", file.number()));
}

std::unique_ptr<llvm::Module> translate(const std::string& bytes, llvm::LLVMContext& context) {
  const SharedLibrary library = open_translator();
  const auto enable = library.find<translator::EnableExtensions>(translator::enable_extensions);
  const auto read = library.find<translator::Read>(translator::read);
  if (enable == nullptr || read == nullptr) reject("the SPIR-V translator is not LLVM 22's");

  // The names of OpenCL C 1.2 would lose an atomic's order and scope.
  translator::Options options{.argument_names = true,
                              .builtin_names = translator::BuiltinNames::opencl_2_0};
  enable(&options);
  std::istringstream stream(bytes);
  llvm::Module* module = nullptr;
  std::string error;
  if (!read(context, options, stream, module, error)) {
    reject("the SPIR-V module cannot be translated: {}", error);
  }
  return std::unique_ptr<llvm::Module>(module);
}

void check_translation(const llvm::Module& module) {
  if (module.getTargetTriple().getArch() != llvm::Triple::spir64) {
    reject("the SPIR-V module's addressing model is not Physical64");
  }
  for (const char* list : {"llvm.global_ctors", "llvm.global_dtors"}) {
    if (module.getNamedGlobal(list) != nullptr) {
      reject("the SPIR-V module has an initializer or a finalizer, which this device cannot run");
    }
  }
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(module, &stream)) {
    reject("the SPIR-V module translates to invalid code: {}", faults);
  }
}

}  // namespace

std::unique_ptr<llvm::Module> read_spirv(const std::string& bytes, const Options& options,
                                         const Backend& backend, llvm::LLVMContext& context) {
  validate(bytes);
  std::unique_ptr<llvm::Module> module = translate(bytes, context);
  llvm::StripDebugInfo(*module);
  check_translation(*module);
  translate_leftovers(*module);
  retarget(*module, backend);
  adopt_conventions(*module, options, backend);
  return module;
}

}  // namespace clutch
