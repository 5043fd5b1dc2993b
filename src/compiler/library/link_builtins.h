#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace llvm {
class Module;
}

namespace clutch {

/// Defines each symbol that the module uses and an archive holds, from the first archive that does.
/// The program's own definitions must be internal, so that they cannot capture a builtin's calls.
void link_builtins(llvm::Module& module, std::span<const std::string_view> archives);

/// The archives' symbols that start with `prefix`.
std::vector<std::string_view> builtins_starting(std::string_view prefix,
                                                std::span<const std::string_view> archives);

}  // namespace clutch
