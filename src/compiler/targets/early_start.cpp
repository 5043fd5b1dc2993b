#include "compiler/targets/early_start.h"

#include <llvm/IR/Module.h>

#include "compiler/build_error.h"
#include "compiler/passes/call_graph.h"

namespace clutch {

void await_previous_kernel(std::string& ptx, const llvm::Module& module) {
  constexpr std::string_view opening = "\n{\n";
  for (const llvm::Function& function : module) {
    if (!is_kernel(function)) continue;
    const std::string symbol = function.getName().str();
    const std::size_t body = ptx.find(opening, ptx.find(".entry " + symbol + "("));
    if (body == std::string::npos) reject("internal compiler error: no PTX for '{}'", symbol);
    ptx.insert(body + opening.size(), "\tgriddepcontrol.wait;\n");
  }
}

}  // namespace clutch
