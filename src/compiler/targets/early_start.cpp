#include "compiler/targets/early_start.h"

#include <llvm/IR/Module.h>

#include "compiler/build_error.h"
#include "compiler/passes/call_graph.h"

namespace clutch {
namespace {

/// `ptxas` would move a load of read-only memory above a bare wait. It moves none out of a later
/// block into or above a loop that may never end. This loop ends at once, as no size is negative.
constexpr std::string_view wait = R"(	{
	.reg .b32 %size;
	.reg .pred %never;
	mov.u32 %size, %dynamic_smem_size;
	setp.lt.s32 %never, %size, 0;
$await:
	griddepcontrol.wait;
	@%never bra $await;
	}
)";

/// Whether a line of PTX is a declaration, or arithmetic on the ids and the arguments. Such lines
/// stay ahead of the wait, so that their time overlaps its own.
bool may_precede_wait(llvm::StringRef line) {
  constexpr std::array starts = {".reg ",    ".local ", ".shared ", "// demoted", "// %bb.0",
                                 "ld.param", "mov.",    "cvt",      "mad.",       "mul.",
                                 "add.",     "shl.",    "and.",     "or.",        "setp."};
  line = line.trim();
  if (line.contains(".cc.") || line.contains("%clock") || line.contains("%globaltimer"))
    return false;
  return line.empty() ||
         llvm::any_of(starts, [&](const char* each) { return line.starts_with(each); });
}

}  // namespace

void await_previous_kernel(std::string& ptx, const llvm::Module& module) {
  constexpr std::string_view opening = "\n{\n";
  for (const llvm::Function& function : module) {
    if (!is_kernel(function)) continue;
    const std::string symbol = function.getName().str();
    const std::size_t body = ptx.find(opening, ptx.find(".entry " + symbol + "("));
    if (body == std::string::npos) reject("internal compiler error: no PTX for '{}'", symbol);
    std::size_t line = body + opening.size();
    while (may_precede_wait(llvm::StringRef(ptx).slice(line, ptx.find('\n', line)))) {
      line = ptx.find('\n', line) + 1;
    }
    ptx.insert(line, wait);
  }
}

}  // namespace clutch
