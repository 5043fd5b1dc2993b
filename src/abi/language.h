#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "abi/target.h"

/// The optional parts of OpenCL C that the compiler implements. The compiler defines its macros
/// from these lists, and the ICD answers its queries from them, so the two cannot disagree.
namespace clutch {

struct LanguageOption {
  std::string_view name;
  /// As CL_MAKE_VERSION packs it.
  std::uint32_t version;
};

/// Extensions, such as cl_khr_fp64.
std::span<const LanguageOption> language_extensions(TargetFamily family);

/// OpenCL C 3.0 features, such as __opencl_c_fp64.
std::span<const LanguageOption> language_features();

/// Whether either list holds `name`.
bool language_has(TargetFamily family, std::string_view name);

}  // namespace clutch
