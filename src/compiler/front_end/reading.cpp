#include "compiler/front_end/reading.h"

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/front_end/arguments.h"
#include "compiler/front_end/builtin_lookup.h"
#include "compiler/front_end/files.h"
#include "compiler/front_end/warnings.h"

namespace clutch {
namespace {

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

/// NVIDIA's compiler takes a sampler at program scope that is not declared `const`. This gives the
/// parser the prelude's constant type wherever `sampler_t` stands outside all brackets.
class ConstantSamplers {
 public:
  explicit ConstantSamplers(clang::Preprocessor& preprocessor)
      : plain_(preprocessor.getIdentifierInfo("sampler_t")),
        constant_(preprocessor.getIdentifierInfo("__clutch_constant_sampler")) {}

  void see(clang::Token& token) {
    if (token.isOneOf(clang::tok::l_paren, clang::tok::l_brace)) ++depth_;
    if (token.isOneOf(clang::tok::r_paren, clang::tok::r_brace)) --depth_;
    if (depth_ == 0 && token.is(clang::tok::identifier) && token.getIdentifierInfo() == plain_) {
      token.setIdentifierInfo(constant_);
    }
  }

 private:
  const clang::IdentifierInfo* plain_;
  clang::IdentifierInfo* constant_;
  int depth_ = 0;
};

/// Makes the module, and no more. Clang's own action for that would also set up a code generator,
/// which adds a millisecond to every build.
class Translation : public clang::ASTFrontendAction {
 public:
  Translation(Dialect dialect, const ReadingContext& context, Reading& reading)
      : dialect_(dialect), context_(context), reading_(reading) {}

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    auto generator = clang::CreateLLVMCodeGen(compiler, file, context_.llvm);
    generator_ = generator.get();
    return generator;
  }

  /// The generator has no module if there were errors.
  void EndSourceFileAction() override { reading_.module = generator_->ReleaseModule(); }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    preprocessor.addPPCallbacks(std::make_unique<BuiltinTests>(reading_.processor_specific));
    set_up_warnings(preprocessor, context_.job.target.family, context_.options.warnings_are_errors);
    free_newer_keywords(preprocessor);
    // Clang ties blocks to enqueuing from the device. NVIDIA's compiler takes them without that.
    compiler.getLangOpts().Blocks = compiler.getLangOpts().OpenCLVersion >= 200;
    if (dialect_ == Dialect::standard) {
      ASTFrontendAction::ExecuteAction();
    } else {
      parse_with_extensions(compiler);
    }
    reading_.processor_specific |= uses_processor_macro(preprocessor, context_.backend);
  }

  /// `pipe` and `generic` are ordinary names before OpenCL C 2.0, but Clang reserves them. The
  /// device has no pipes, so even Dialect::newest leaves that name free.
  void free_newer_keywords(clang::Preprocessor& preprocessor) const {
    if (context_.options.language_version >= 200) return;
    preprocessor.getIdentifierInfo("pipe")->revertTokenIDToIdentifier();
    if (dialect_ == Dialect::newest) return;
    preprocessor.getIdentifierInfo("generic")->revertTokenIDToIdentifier();
  }

  void parse_with_extensions(clang::CompilerInstance& compiler) {
    compiler.createSema(getTranslationUnitKind(), nullptr);
    const auto builtins =
        llvm::makeIntrusiveRefCnt<BuiltinLookup>(compiler, context_.options.language_version);
    compiler.getSema().addExternalSource(builtins);
    ConstantSamplers samplers(compiler.getPreprocessor());
    compiler.getPreprocessor().setTokenWatcher([&](const clang::Token& token) {
      if (token.is(clang::tok::identifier)) builtins->see(*token.getIdentifierInfo());
      // The watcher is shown the very token that the parser gets next.
      if (dialect_ == Dialect::newest) samplers.see(const_cast<clang::Token&>(token));
    });
    ASTFrontendAction::ExecuteAction();
    compiler.getPreprocessor().setTokenWatcher(nullptr);
    reading_.has_extra_overloads = builtins->has_added_overloads();
  }

  Dialect dialect_;
  const ReadingContext& context_;
  Reading& reading_;
  clang::CodeGenerator* generator_ = nullptr;
};

Place place_of(clang::SourceLocation location, const clang::SourceManager& sources) {
  Place place;
  while (location.isValid()) {
    const auto [file, offset] = sources.getDecomposedExpansionLoc(location);
    place.insert(place.begin(), offset);
    if (file == sources.getMainFileID()) return place;
    location = sources.getIncludeLoc(file);
  }
  return {};
}

/// Prints diagnostics, and remembers where the first error is.
class Printer : public clang::TextDiagnosticPrinter {
 public:
  using TextDiagnosticPrinter::TextDiagnosticPrinter;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    if (level >= clang::DiagnosticsEngine::Error && getNumErrors() == 0 &&
        diagnostic.getLocation().isValid()) {
      first_error_ = place_of(diagnostic.getLocation(), diagnostic.getSourceManager());
    }
    TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
  }

  const Place& first_error() const { return first_error_; }

 private:
  Place first_error_;
};

}  // namespace

Reading read_as(Dialect dialect, std::string_view source, const ReadingContext& context) {
  const std::vector<std::string> arguments = clang_arguments(dialect, context);
  const auto pointers =
      llvm::map_to_vector(arguments, [](const std::string& word) { return word.c_str(); });

  Reading reading;
  llvm::raw_string_ostream log(reading.log);
  clang::DiagnosticOptions printing;
  printing.ShowPresumedLoc = true;
  Printer printer(log, printing);
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), printing, &printer, false);
  clang::CompilerInstance compiler;
  if (clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers, diagnostics)) {
    compiler.setVirtualFileSystem(make_file_system(context.job, source, context.disk));
    compiler.createDiagnostics(&printer, false);
    compiler.setVerboseOutputStream(log);
    Translation translation(dialect, context, reading);
    if (!compiler.ExecuteAction(translation)) reading.module.reset();
  }
  reading.errors = printer.getNumErrors();
  reading.first_error = printer.first_error();
  if (!reading.first_error.empty()) reading.first_error.front() -= source_start(context.job);
  return reading;
}

}  // namespace clutch
