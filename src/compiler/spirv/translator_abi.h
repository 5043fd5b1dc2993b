#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

/// The part of libLLVMSPIRVLib.so.22.1 that we call. conda-forge's package has no header.
namespace clutch::translator {

enum class BuiltinNames : std::uint32_t {
  opencl_1_2,
  opencl_2_0
};  // NOLINT(performance-enum-size)

/// SPIRV::TranslatorOpts, with its defaults. The translator copies the whole of it.
struct Options {
  std::uint32_t max_version = 0x10600;
  std::map<std::uint32_t, std::optional<bool>> extensions;
  bool promote_memory = false;
  bool argument_names = false;
  std::unordered_map<std::uint32_t, std::uint64_t> specializations;
  std::uint32_t instruction_set = 0;
  BuiltinNames builtin_names = BuiltinNames::opencl_1_2;
  std::uint32_t contraction = 0;
  std::optional<llvm::SmallVector<llvm::StringRef, 4>> unknown_intrinsics;
  bool extra_debug_expressions = false;
  std::uint32_t debug_instruction_set = 1;
  bool multiply_add_as_mad = true;
  bool argument_types_as_strings = false;
  bool function_address_space = false;
  bool auxiliary_data = false;
  std::optional<std::uint32_t> variant_category, variant_family, variant_architecture,
      variant_target;
  std::vector<std::uint32_t> variant_features, variant_capabilities;
  std::string variant_output;
  bool specialize_variants = false;
  std::uint32_t builtin_format = 0;
  bool use_llvm_target = false;
};

/// SPIRV::TranslatorOpts::enableAllExtensions
using EnableExtensions = void (*)(Options*);
constexpr const char* enable_extensions = "_ZN5SPIRV14TranslatorOpts19enableAllExtensionsEv";

/// llvm::readSpirv
using Read = bool (*)(llvm::LLVMContext&, const Options&, std::istream&, llvm::Module*&,
                      std::string& error);
constexpr const char* read =
    "_ZN4llvm9readSpirvERNS_11LLVMContextERKN5SPIRV14TranslatorOptsERSiRPNS_6ModuleERNSt7__cxx1112"
    "basic_stringIcSt11char_traitsIcESaIcEEE";

}  // namespace clutch::translator
