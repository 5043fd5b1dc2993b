#pragma once

namespace llvm {
class Function;
}

namespace clutch {

/// Whether interleave() would keep the meaning of an optimised entry point, and not make it too
/// long. The program must have no inline assembly of its own.
bool can_interleave(llvm::Function& entry, unsigned copies);

}  // namespace clutch
