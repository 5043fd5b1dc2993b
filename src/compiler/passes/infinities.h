#pragma once

namespace llvm {
class Module;
}

namespace clutch {

/// Takes away LLVM's licence to treat an infinity as an impossible value, which the options for
/// finite and relaxed math give it. Real programs use INFINITY as a marker under those options, and
/// NVIDIA's compiler keeps it. The other licences of fast math stay.
void keep_infinities(llvm::Module& module);

}  // namespace clutch
