#include "compiler/front_end/arguments.h"

#include "abi/language.h"
#include "base/format.h"
#include "compiler/front_end/files.h"

namespace clutch {
namespace {

void add_language(std::vector<std::string>& arguments, TargetFamily family, std::uint32_t version) {
  // Clang knows no 3.1, which only makes core some extensions that every device has.
  const std::uint32_t known = std::min(version, 300U);
  arguments.insert(arguments.end(),
                   {format("-cl-std=CL{}.{}", known / 100, known / 10 % 10), "-DCL_VERSION_3_1=310",
                    "-U__OPENCL_C_VERSION__", format("-D__OPENCL_C_VERSION__={}", version),
                    "-D__OPENCL_VERSION__=310"});
  // The prelude uses these three.
  std::string enabled =
      "-cl-ext=-all,+cl_clang_storage_class_specifiers,+__cl_clang_bitfields,"
      "+__cl_clang_variadic_functions";
  const auto enable = [&](const LanguageOption& option, bool define) {
    enabled += format(",+{}", option.name);
    if (define) arguments.push_back(format("-D{}=1", option.name));
  };
  for (const LanguageOption& extension : language_extensions(family)) enable(extension, true);
  for (const LanguageOption& feature : language_features()) enable(feature, version >= 200);
  arguments.insert(arguments.end(), {enabled, "-D__IMAGE_SUPPORT__=1"});
}

}  // namespace

std::vector<std::string> clang_arguments(Dialect dialect, const ReadingContext& context) {
  const Options& options = context.options;
  std::vector<std::string> arguments = {
      "-x", "cl", source_path, "-O2", "-disable-free", "-discard-value-names", "-fno-builtin",
      "-fgnu-keywords", "-cl-kernel-arg-info", "-fdeclare-opencl-builtins", "-nostdsysteminc",
      "-nobuiltininc", "-internal-isystem", system_directory,
      // These are named by their paths, so that no file of the application's can replace them.
      "-include", base_header_path, "-include", prelude_path, "-I", program_directory,
      "-ferror-limit", "50",
      // Real kernels pun types and pass uninitialised values, and work on the vendors' compilers.
      "-relaxed-aliasing", "-no-enable-noundef-analysis", "-Wno-unknown-attributes",
      // No GPU can compute in 128 bits.
      "-mlong-double-64",
      // A format need not be a literal.
      "-Wno-format-security",
      // Infinities stay values whatever the options say: see passes/infinities.h.
      "-Wno-nan-infinity-disabled"};
  add_language(arguments, context.job.target.family,
               dialect == Dialect::newest ? 300 : options.language_version);
  if (dialect == Dialect::newest) {
    arguments.insert(arguments.end(), {format("-D__CLUTCH_C_VERSION={}", options.language_version),
                                       "-cl-uniform-work-group-size"});
  }
  if (!options.names_version) arguments.emplace_back("-Wno-opencl-unsupported-rgba");
  llvm::append_range(arguments, context.backend.front_end_arguments());
  llvm::append_range(arguments, options.front_end);
  for (const std::string& directory : options.include_directories) {
    arguments.insert(arguments.end(), {"-I", directory});
  }
  arguments.insert(arguments.end(), {"-I", "."});
  return arguments;
}

}  // namespace clutch
