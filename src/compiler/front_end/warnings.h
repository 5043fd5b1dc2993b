#pragma once

#include "abi/target.h"

namespace clang {
class Preprocessor;
}

namespace clutch {

/// Decides which of Clang's complaints are silent, warnings or errors, so that a program which is
/// clean for NVIDIA's compiler builds here too. Call it before the source is read.
void set_up_warnings(clang::Preprocessor& preprocessor, TargetFamily family, bool as_errors);

}  // namespace clutch
