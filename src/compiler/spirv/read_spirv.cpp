#include "compiler/spirv/read_spirv.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "abi/spirv.h"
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
void hide_false_faults(std::span<std::uint32_t> words) {
  const auto first_word = [](std::uint32_t size, std::uint32_t code) { return size << 16 | code; };
  constexpr std::uint32_t op_nop = 0, op_undef = 1, op_extended = 12, op_capability = 17;
  constexpr std::uint32_t op_read_clock = 5056, opencl_printf = 184;
  constexpr std::uint32_t capability_kernel = 6, capability_clock = 5055;
  for (std::size_t at = 5, size = 0; at < words.size(); at += size) {
    size = words[at] >> 16;
    if (size == 0 || size > words.size() - at) return;
    const std::span instruction = words.subspan(at, size);
    if (instruction[0] == first_word(2, op_capability) && instruction[1] == capability_clock) {
      instruction[1] = capability_kernel;
    } else if (instruction[0] == first_word(4, op_read_clock) ||
               (instruction[0] == first_word(size, op_extended) && size > 5 &&
                instruction[4] == opencl_printf)) {
      instruction[0] = first_word(3, op_undef);
      std::ranges::fill(instruction.subspan(3), first_word(1, op_nop));
    }
  }
}

/// The translator trusts its input.
void validate(const std::string& bytes) {
  if (bytes.size() % sizeof(std::uint32_t) != 0) reject("the SPIR-V module ends within a word");
  std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  hide_false_faults(words);

  // Its OpenCL environments know only of SPIR-V 1.2.
  static_assert(newest_spirv_minor == 4);
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_4);
  std::string complaints;
  tools.SetMessageConsumer([&](spv_message_level_t /*level*/, const char* /*source*/,
                               const spv_position_t& /*place*/,
                               const char* message) { complaints += message; });
  if (!tools.Validate(words)) reject("the SPIR-V module is invalid: {}", complaints);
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
