#include "compiler/front_end.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

#include "abi/language.h"
#include "abi/spirv.h"
#include "compiler/build_error.h"
#include "compiler/disk_snapshot.h"
#include "compiler/embedded_files.h"

namespace clutch {
namespace {

// These exist only in memory. Embedded headers lie beside the source, so they are found first.
constexpr const char* system_directory = "/<clutch>/include";
constexpr const char* prelude_path = "/<clutch>/include/prelude.h";
constexpr const char* program_directory = "/<clutch>/program";
constexpr const char* source_path = "/<clutch>/program/<source>";

/// Notes a use of `__has_builtin`, whose answer for a GPU's builtins depends on the processor.
class BuiltinTests : public clang::PPCallbacks {
 public:
  explicit BuiltinTests(bool& seen) : seen_(seen) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& /*definition*/,
                    clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) override {
    seen_ |= name.getIdentifierInfo()->isStr("__has_builtin");
  }

 private:
  bool& seen_;
};

/// Whether the source used a macro of this processor, or named one that only others define.
bool uses_processor_macro(clang::Preprocessor& preprocessor, const Backend& backend) {
  return llvm::any_of(preprocessor.getIdentifierTable(), [&](const auto& identifier) {
    if (!backend.is_processor_macro(identifier.getKey())) return false;
    const clang::MacroInfo* macro = preprocessor.getMacroInfo(identifier.getValue());
    return macro == nullptr || macro->isUsed() ||
           !preprocessor.getSourceManager().isWrittenInBuiltinFile(macro->getDefinitionLoc());
  });
}

/// Lets a program enable any extension that the device lists. Clang would warn of those
/// that it does not know, or knows only from a later version of the language.
class ExtensionPragmas : public clang::PPCallbacks {
 public:
  ExtensionPragmas(clang::DiagnosticsEngine& diagnostics, TargetFamily family)
      : diagnostics_(diagnostics), family_(family) {}

  void PragmaOpenCLExtension(clang::SourceLocation start, const clang::IdentifierInfo* name,
                             clang::SourceLocation end, unsigned /*state*/) override {
    if (!language_has(family_, name->getName())) return;
    diagnostics_.pushMappings(start);
    diagnostics_.setSeverityForGroup(clang::diag::Flavor::WarningOrError, "ignored-pragmas",
                                     clang::diag::Severity::Ignored, start);
    diagnostics_.popMappings(end);
  }

 private:
  clang::DiagnosticsEngine& diagnostics_;
  TargetFamily family_;
};

class Translation : public clang::EmitLLVMOnlyAction {
 public:
  Translation(llvm::LLVMContext& context, TargetFamily family, const Backend& backend)
      : EmitLLVMOnlyAction(&context), family_(family), backend_(backend) {}

  bool is_processor_specific() const { return processor_specific_; }

 private:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<BuiltinTests>(processor_specific_));
    compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<ExtensionPragmas>(compiler.getDiagnostics(), family_));
    return EmitLLVMOnlyAction::BeginSourceFileAction(compiler);
  }

  void EndSourceFileAction() override {
    processor_specific_ |= uses_processor_macro(getCompilerInstance().getPreprocessor(), backend_);
    EmitLLVMOnlyAction::EndSourceFileAction();
  }

  TargetFamily family_;
  const Backend& backend_;
  bool processor_specific_ = false;
};

/// Applications join several files into one source, each perhaps with a byte order mark, and often
/// count the terminating null in its length.
std::string clean_text(std::string text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    reject("the source is UTF-16 text; save it as UTF-8");
  }
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos;) {
    if (at == 0 || std::string_view("\n;}\0", 4).find(text[at - 1]) != std::string_view::npos) {
      text.erase(at, mark.size());
    } else {
      ++at;
    }
  }
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

std::string line_directive(llvm::StringRef name) {
  std::string directive = "#line 1 \"";
  llvm::raw_string_ostream(directive).write_escaped(name) << "\"\n";
  return directive;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> make_file_system(
    const CompileJob& job, llvm::IntrusiveRefCntPtr<DiskSnapshot> disk) {
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto add = [&](const llvm::Twine& path, llvm::StringRef text) {
    memory->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text));
  };
  add(llvm::Twine(system_directory) + "/opencl-c-base.h", embedded::base_header());
  add(prelude_path, embedded::prelude());
  add(source_path, line_directive(job.source_name) + clean_text(job.source));
  // Of two headers with one name the first stays, as the specification asks.
  for (const EmbeddedHeader& header : job.headers) {
    const std::string directory =
        header.name.starts_with('/') ? "" : program_directory + std::string("/");
    add(directory + header.name, line_directive(header.name) + clean_text(header.text));
  }
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(std::move(disk));
  files->pushOverlay(memory);
  return files;
}

void add_language(std::vector<std::string>& arguments, TargetFamily family, std::uint32_t version) {
  // Clang knows no 3.1, which only makes core some extensions that every device has.
  const std::uint32_t known = std::min(version, 300U);
  arguments.insert(arguments.end(),
                   {format("-cl-std=CL{}.{}", known / 100, known / 10 % 10), "-DCL_VERSION_3_1=310",
                    "-U__OPENCL_C_VERSION__", format("-D__OPENCL_C_VERSION__={}", version),
                    format("-D__OPENCL_VERSION__=3{}0", opencl_minor_version())});
  // Applications use `static` and bit fields whatever the version, as the vendors allow them.
  std::string enabled = "-cl-ext=-all,+cl_clang_storage_class_specifiers,+__cl_clang_bitfields";
  const auto enable = [&](const LanguageOption& option, bool define) {
    enabled += format(",+{}", option.name);
    if (define) arguments.push_back(format("-D{}=1", option.name));
  };
  for (const LanguageOption& extension : language_extensions(family)) enable(extension, true);
  for (const LanguageOption& feature : language_features()) enable(feature, version >= 200);
  arguments.insert(arguments.end(), {enabled, "-D__IMAGE_SUPPORT__=1"});
}

std::vector<std::string> clang_arguments(const CompileJob& job, const Options& options,
                                         const Backend& backend) {
  std::vector<std::string> arguments = {
      "-x", "cl", source_path, "-O2", "-disable-llvm-passes", "-disable-llvm-verifier",
      "-disable-free", "-discard-value-names", "-fno-builtin", "-fgnu-keywords",
      "-cl-kernel-arg-info", "-finclude-default-header", "-fdeclare-opencl-builtins",
      "-nostdsysteminc", "-nobuiltininc", "-internal-isystem", system_directory, "-include",
      prelude_path, "-I", program_directory, "-ferror-limit", "50",
      // Real kernels pun types and pass uninitialised values, and work on the vendors' compilers.
      "-relaxed-aliasing", "-no-enable-noundef-analysis", "-Wno-unknown-attributes",
      "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion",
      "-Wno-error=implicit-int",
      // Infinities stay values whatever the options say: see passes/infinities.h.
      "-Wno-nan-infinity-disabled"};
  add_language(arguments, job.target.family, options.language_version);
  llvm::append_range(arguments, backend.front_end_arguments());
  llvm::append_range(arguments, options.front_end);
  for (const std::string& directory : options.include_directories) {
    arguments.insert(arguments.end(), {"-I", directory});
  }
  arguments.insert(arguments.end(), {"-I", "."});
  return arguments;
}

/// By C99's rule a plain `inline` function has its real body elsewhere. No kernel means that.
void keep_inline_functions(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.hasAvailableExternallyLinkage()) {
      function.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
    }
  }
}

}  // namespace

std::unique_ptr<llvm::Module> run_front_end(const CompileJob& job, const Options& options,
                                            const Backend& backend, llvm::LLVMContext& context,
                                            ProgramBinary& binary, CompileResult& result) {
  const std::vector<std::string> arguments = clang_arguments(job, options, backend);
  const auto pointers =
      llvm::map_to_vector(arguments, [](const std::string& word) { return word.c_str(); });

  llvm::raw_string_ostream log(result.log);
  clang::DiagnosticOptions printing;
  printing.ShowPresumedLoc = true;
  clang::TextDiagnosticPrinter printer(log, printing);
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), printing, &printer, false);
  clang::CompilerInstance compiler;
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers, diagnostics)) {
    return nullptr;
  }
  const auto disk = llvm::makeIntrusiveRefCnt<DiskSnapshot>();
  compiler.setVirtualFileSystem(make_file_system(job, disk));
  compiler.createDiagnostics(&printer, false);
  compiler.setVerboseOutputStream(log);

  Translation translation(context, job.target.family, backend);
  const bool compiled = compiler.ExecuteAction(translation);
  result.included_files = disk->files();
  binary.processor_specific = translation.is_processor_specific();
  std::unique_ptr<llvm::Module> module = compiled ? translation.takeModule() : nullptr;
  if (module) keep_inline_functions(*module);
  return module;
}

}  // namespace clutch
