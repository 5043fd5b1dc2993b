#include "compiler/front_end.h"

#include "base/format.h"
#include "compiler/front_end/files.h"
#include "compiler/front_end/reading.h"

namespace clutch {
namespace {

/// Whether `one` failed in a dialect that is nearer to the author's than that of `other`. A reading
/// in the wrong dialect stops at code that the right one takes, or has further errors.
bool is_nearer(const Reading& one, const Reading& other) {
  if (one.first_error != other.first_error) return one.first_error > other.first_error;
  return one.errors < other.errors;
}

/// Returns the first reading that has no errors, or else the one whose errors the author needs.
Reading best_reading(std::string_view source, const ReadingContext& context) {
  Reading best = read_as(Dialect::extended, source, context);
  if (best.module) return best;
  // A further overload can make a valid call ambiguous, or change the type of its result.
  if (best.has_extra_overloads) {
    Reading standard = read_as(Dialect::standard, source, context);
    if (standard.module) return standard;
    if (is_nearer(standard, best)) best = std::move(standard);
  }
  if (context.options.names_version || context.options.language_version >= 200) return best;
  Reading newest = read_as(Dialect::newest, source, context);
  // This reading wins a tie: "no matching function" says more than "undeclared identifier".
  return std::move(newest.module || !is_nearer(best, newest) ? newest : best);
}

/// Applications pass the size of a buffer as the source's length, with whatever lies after the
/// terminating null. Text after a null counts as source if it compiles, and is left out if not.
Reading read_up_to_leftovers(std::string_view source, const ReadingContext& context) {
  Reading whole = best_reading(source, context);
  if (whole.module || whole.first_error.empty()) return whole;
  const std::size_t null = source.rfind('\0', whole.first_error.front());
  if (null == std::string_view::npos) return whole;
  source = source.substr(0, source.find_last_not_of('\0', null) + 1);
  Reading start = best_reading(source, context);
  if (!start.module) return whole;
  start.log += format(
      "{}:{}: warning: the text after this line's null character does not compile, and is left "
      "out\n",
      context.job.source_name, std::ranges::count(source, '\n') + 1);
  return start;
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
  // The readings share one view of the disk, so the cache learns of every file that any looked at.
  const auto disk = llvm::makeIntrusiveRefCnt<DiskSnapshot>();
  Reading reading =
      read_up_to_leftovers(clean_text(job.source), {job, options, backend, context, disk});
  result.log += reading.log;
  result.included_files = disk->files();
  binary.processor_specific = reading.processor_specific;
  if (reading.module) keep_inline_functions(*reading.module);
  return std::move(reading.module);
}

}  // namespace clutch
