#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Target/TargetMachine.h>

#include "base/align.h"
#include "compiler/passes/address_spaces.h"
#include "compiler/passes/constant_space.h"

using namespace llvm;

namespace clutch {
namespace {

/// Half the bank, which leaves room for inline PTX and the driver's own constants.
constexpr std::uint64_t constant_budget = 32 * kibibyte;

/// Adds the address computations and loads that stem from `pointer`. False if it has other uses.
bool collect_reads(Value& pointer, SmallVectorImpl<Instruction*>& reads) {
  return all_of(pointer.users(), [&](User* user) {
    if (!isa<GetElementPtrInst, LoadInst>(user)) return false;
    reads.push_back(cast<Instruction>(user));
    return isa<LoadInst>(user) || collect_reads(*user, reads);
  });
}

/// Tells the instructions whose operands may differ between the lanes of a warp.
class Divergence {
 public:
  explicit Divergence(const TargetMachine& machine) {
    analyses_.registerPass([] { return PassInstrumentationAnalysis(); });
    analyses_.registerPass([] { return DominatorTreeAnalysis(); });
    analyses_.registerPass([] { return CycleAnalysis(); });
    analyses_.registerPass([&] { return machine.getTargetIRAnalysis(); });
    analyses_.registerPass([] { return UniformityInfoAnalysis(); });
  }

  bool varies(Instruction& value) {
    const UniformityInfo& info = analyses_.getResult<UniformityInfoAnalysis>(*value.getFunction());
    return any_of(value.operands(), [&](const Use& use) { return info.isDivergentUse(use); });
  }

 private:
  FunctionAnalysisManager analyses_;
};

void move_table(GlobalVariable& table, ArrayRef<Instruction*> reads) {
  auto* moved = new GlobalVariable(*table.getParent(), table.getValueType(), true,
                                   table.getLinkage(), table.getInitializer(), "", &table,
                                   GlobalValue::NotThreadLocal, address_space::constant);
  moved->copyAttributesFrom(&table);
  moved->takeName(&table);
  for (Instruction* read : reads) {
    if (read->getOperand(0) == &table) read->setOperand(0, moved);
    if (isa<GetElementPtrInst>(read)) read->mutateType(moved->getType());
  }
  table.eraseFromParent();
}

}  // namespace

void move_uniform_tables_to_constant(Module& module, const TargetMachine& machine) {
  SmallVector<Constant*> tables;
  for (GlobalVariable& variable : module.globals()) {
    if (variable.isConstant() && variable.getAddressSpace() == address_space::global) {
      tables.push_back(&variable);
    }
  }
  convertUsersOfConstantsToInstructions(tables);

  Divergence divergence(machine);
  std::uint64_t used = 0;
  for (Constant* constant : tables) {
    auto& table = *cast<GlobalVariable>(constant);
    const std::uint64_t size = module.getDataLayout().getTypeAllocSize(table.getValueType());
    const std::uint64_t end = alignTo(used, table.getAlign().valueOrOne()) + size;
    SmallVector<Instruction*> reads;
    if (end <= constant_budget && collect_reads(table, reads) &&
        none_of(reads, [&](Instruction* read) { return divergence.varies(*read); })) {
      move_table(table, reads);
      used = end;
    }
  }
}

}  // namespace clutch
