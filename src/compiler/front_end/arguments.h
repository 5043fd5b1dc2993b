#pragma once

#include <string>
#include <vector>

#include "compiler/front_end/reading.h"

namespace clutch {

/// The arguments of `clang -cc1` for one reading.
std::vector<std::string> clang_arguments(Dialect dialect, const ReadingContext& context);

}  // namespace clutch
