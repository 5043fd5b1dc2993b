#pragma once

#include <string>
#include <string_view>

namespace clutch {

/// Works round a fault in NVIDIA's assembler. LLVM stores the low bits of a value straight from its
/// wider register. If a floating-point instruction wrote that register, ptxas converts the number
/// to an integer instead. A `mov` in between prevents that, and costs no instruction.
std::string guard_narrow_stores(std::string_view ptx);

}  // namespace clutch
