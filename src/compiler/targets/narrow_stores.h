#pragma once

#include <string>
#include <string_view>

namespace clutch {

/// Works round a fault in NVIDIA's assembler. PTX lets a store take the low bits of a wider
/// register, and both LLVM and inline PTX do that. If a floating-point instruction wrote the
/// register, or the store's type is a floating-point one, ptxas converts the number instead. A
/// `mov` and an untyped store prevent that, and cost no instruction.
std::string guard_narrow_stores(std::string_view ptx);

}  // namespace clutch
