#pragma once

namespace llvm {
class Instruction;
class Value;
}  // namespace llvm

/// LLVM's numbers for OpenCL's address spaces. NVPTX and AMDGPU agree on these four, and code for
/// the CPU keeps NVPTX's. Private memory is the data layout's space for allocas.
namespace clutch::address_space {

constexpr unsigned generic = 0;
constexpr unsigned global = 1;
constexpr unsigned local = 3;
constexpr unsigned constant = 4;

}  // namespace clutch::address_space

namespace clutch {

/// Whether the pointer is of that space, or is a generic one that was made only from such pointers.
bool points_into(const llvm::Value* pointer, unsigned space);

/// Whether the instruction loads or stores through a pointer into that space.
bool accesses(const llvm::Instruction& instruction, unsigned space);

}  // namespace clutch
