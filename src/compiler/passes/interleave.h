#pragma once

#include <llvm/IR/IRBuilder.h>

#include "abi/launch_facts.h"

/// A work-item spends most of a short kernel waiting for memory. Interleaving lets one thread run
/// several copies of the kernel, each for another work-group, and wait for all their loads at once.
///
/// The copies advance together, block by block. Each copy has a flag for each block, and its loads
/// and stores in that block run only if the flag is set. A loop turns until no copy is left in it.
/// Every thread meets every barrier, which serves all of the copies.
namespace clutch {

/// Builds a 32-bit value that interleave() replaces by the number of each copy.
llvm::Value* copy_number(llvm::IRBuilderBase& builder);

/// Builds the id of the group that a copy runs, from the id of the launch's own group. A copy
/// returns here, with zero or nothing, if its id is not below `count`.
llvm::Value* assign_group(llvm::IRBuilderBase& builder, llvm::Value* launched, llvm::Value* count,
                          const LaunchFacts& facts);

/// Whether the instruction only tells the optimiser something. interleave() drops such hints, as
/// they may hold on only one path.
bool is_hint(const llvm::Instruction& instruction);

/// The function must be in LCSSA form, and have no `switch`. It is left with its flags and phis in
/// memory, for SROA to promote.
void interleave(llvm::Function& entry, unsigned copies);

}  // namespace clutch
