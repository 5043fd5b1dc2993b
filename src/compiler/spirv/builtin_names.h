#pragma once

#include <span>
#include <string>
#include <string_view>

namespace clutch {

/// The symbol in `archives` of the builtin that the translator calls `symbol`. Any other function
/// keeps its name.
std::string our_builtin_name(std::string_view symbol, std::span<const std::string_view> archives);

}  // namespace clutch
