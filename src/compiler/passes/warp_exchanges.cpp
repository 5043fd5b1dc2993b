#include "compiler/passes/warp_exchanges.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/index_terms.h"

using namespace llvm;

namespace clutch {
namespace {

constexpr std::int64_t warp_size = 32;

/// A load or a store of local memory.
struct Access {
  Address address;
  std::int64_t size = 0;
  bool is_volatile = false;
  const BasicBlock* block = nullptr;
};

/// Such a call may be get_local_id(). This pass runs again once it is inlined.
bool awaits_inlining(const Value* value) {
  const auto* call = dyn_cast<CallInst>(value);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && !callee->isDeclaration() && !call->isNoInline();
}

std::optional<Access> local_access(const Instruction& instruction) {
  const Value* pointer = getLoadStorePointerOperand(&instruction);
  if (pointer == nullptr || instruction.isAtomic()) return std::nullopt;
  if (pointer->getType()->getPointerAddressSpace() != address_space::local &&
      getUnderlyingObject(pointer)->getType()->getPointerAddressSpace() != address_space::local) {
    return std::nullopt;
  }
  const DataLayout& layout = instruction.getDataLayout();
  const TypeSize size = layout.getTypeStoreSize(getLoadStoreType(&instruction));
  Address address = split_address(*pointer, layout);
  if (any_of(make_first_range(address.terms), awaits_inlining)) return std::nullopt;
  return Access{std::move(address), static_cast<std::int64_t>(size.getFixedValue()),
                instruction.isVolatile(), instruction.getParent()};
}

bool is_lane(const Value* value) {
  return is_call_of(value,
                    {Intrinsic::nvvm_read_ptx_sreg_tid_x, Intrinsic::nvvm_read_ptx_sreg_laneid});
}

/// The bytes between the places where neighbouring lanes store, or zero if they all store at one.
/// Where the lane's number is not in sight, any term of the address could be it.
std::int64_t lane_stride(const Address& address) {
  std::int64_t least = 0;
  for (const auto& [value, scale] : address.terms) {
    if (is_lane(value)) return std::abs(scale);
    least = least == 0 ? std::abs(scale) : std::min(least, std::abs(scale));
  }
  return least;
}

bool is_multiple_of_group_size(const Value* value) {
  const auto is_size = [](const Value* factor) {
    return is_call_of(without_conversions(factor), {Intrinsic::nvvm_read_ptx_sreg_ntid_x});
  };
  const auto* product = dyn_cast<MulOperator>(value);
  return is_size(value) || (product != nullptr && any_of(product->operand_values(), is_size));
}

enum class Exchange : std::uint8_t { no, possible, plain };

/// Whether a lane's load looks as if it reads what another lane of its warp has stored. It does not
/// where each work-item has a row or a column of an array to itself.
Exchange judge(const Access& store, const Access& load) {
  if (store.address.base != load.address.base || (store.is_volatile && load.is_volatile)) {
    return Exchange::no;
  }
  const auto possible_if = [](bool holds) { return holds ? Exchange::possible : Exchange::no; };
  const Address distance = difference(load.address, store.address);
  const std::int64_t stride = lane_stride(store.address);
  const std::int64_t offset = std::abs(distance.offset);
  if (stride == 0) {
    return possible_if(!distance.terms.empty() || offset < std::max(store.size, load.size));
  }
  const std::int64_t row = warp_size * stride;
  if (distance.terms.empty()) {
    return offset % stride == 0 && offset > 0 && offset < row ? Exchange::plain : Exchange::no;
  }
  const auto values = make_first_range(distance.terms);
  if (any_of(values, is_lane)) return Exchange::possible;
  if (stride > store.size || any_of(values, is_multiple_of_group_size)) return Exchange::no;
  return possible_if(offset % row != 0 || any_of(make_second_range(distance.terms),
                                                 [&](auto scale) { return scale % row != 0; }));
}

/// A function that is not inlined yet may hold a barrier. This pass runs again once it is inlined.
bool may_order_lanes(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && call->isConvergent() && call->mayWriteToMemory() &&
         !call->onlyAccessesInaccessibleMemory();
}

bool is_barrier(const Instruction& instruction) {
  return may_order_lanes(instruction) && !is_call_of(&instruction, {Intrinsic::nvvm_bar_warp_sync});
}

/// Finds the code whose author does without barriers. Elsewhere, an address that cannot be worked
/// out is taken to be another part of the array, as in a double buffer, where waits cost much.
class BarrierFreeCode {
 public:
  BarrierFreeCode(Function& function, const LoopInfo& loops)
      : loops_(loops), is_kernel_(is_kernel(function)) {
    for (const BasicBlock& block : function) {
      if (none_of(block, is_barrier)) continue;
      for (const Loop* loop = loops.getLoopFor(&block); loop; loop = loop->getParentLoop()) {
        waiting_loops_.insert(loop);
      }
      before_barrier_.insert_range(predecessors(&block));
    }
    for (std::size_t index = 0; index < before_barrier_.size(); ++index) {
      before_barrier_.insert_range(predecessors(before_barrier_[index]));
    }
  }

  /// Whether the kernel has no barrier after the load, or a loop with none holds both accesses.
  bool holds(const BasicBlock& store, const Instruction& load) const {
    const BasicBlock& block = *load.getParent();
    const Loop* loop = loops_.getLoopFor(&block);
    if (loop && loop->contains(&store) && !waiting_loops_.contains(loop)) return true;
    return is_kernel_ && !before_barrier_.contains(&block) &&
           std::none_of(load.getIterator(), block.end(), is_barrier);
  }

 private:
  const LoopInfo& loops_;
  const bool is_kernel_;
  SmallPtrSet<const Loop*, 4> waiting_loops_;
  SetVector<const BasicBlock*> before_barrier_;
};

void wait_for_active_lanes(Instruction& before) {
  IRBuilder<> builder(&before);
  builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync,
                          {builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {})});
}

/// Follows the stores that no barrier or wait has followed yet, through a function's blocks.
class PendingStores {
 public:
  explicit PendingStores(Function& function) {
    for (Instruction& instruction : instructions(function)) {
      if (auto access = local_access(instruction)) accesses_[&instruction] = std::move(*access);
    }
  }

  bool has_stores() const { return any_of(make_first_range(accesses_), IsaPred<StoreInst>); }

  /// Takes in the stores that are pending after the block's predecessors, and adds the waits that
  /// the block needs.
  void visit(BasicBlock& block, const BarrierFreeCode& free) {
    Stores pending;
    for (const BasicBlock* before : predecessors(&block)) pending.insert_range(at_end_[before]);
    bool has_stored = false;
    for (Instruction& instruction : block) {
      if (may_order_lanes(instruction)) pending.clear();
      const auto found = accesses_.find(&instruction);
      if (found == accesses_.end()) continue;
      const Access& access = found->second;
      const auto needs_wait = [&](const Access* store) {
        const Exchange exchange = judge(*store, access);
        return exchange == Exchange::plain ||
               (exchange == Exchange::possible && free.holds(*store->block, instruction));
      };
      if (isa<StoreInst>(instruction)) {
        pending.insert(&access);
        has_stored = true;
      } else if (any_of(nearest(pending), needs_wait)) {
        wait_for_active_lanes(place_to_wait(instruction, has_stored));
        pending.clear();
        has_changed_ = true;
      }
    }
    at_end_[&block] = Stores(from_range, nearest(pending));
  }

  bool has_changed() const { return has_changed_; }

 private:
  using Stores = SetVector<const Access*>;

  /// A load behind a branch may run in other lanes than the store did. So the wait goes before the
  /// branch, where they are together.
  Instruction& place_to_wait(Instruction& load, bool follows_store_in_block) {
    BasicBlock* before = load.getParent()->getUniquePredecessor();
    if (follows_store_in_block || before == nullptr) return load;
    at_end_[before].clear();
    return *before->getTerminator();
  }

  /// Looking at every store would take the square of an unrolled function's length.
  static ArrayRef<const Access*> nearest(const Stores& stores) {
    return stores.getArrayRef().take_back(64);
  }

  DenseMap<const Instruction*, Access> accesses_;
  DenseMap<const BasicBlock*, Stores> at_end_;
  bool has_changed_ = false;
};

}  // namespace

PreservedAnalyses SynchronizeWarpExchanges::run(Function& function,
                                                FunctionAnalysisManager& analyses) {
  PendingStores stores(function);
  if (!stores.has_stores()) return PreservedAnalyses::all();
  const BarrierFreeCode free(function, analyses.getResult<LoopAnalysis>(function));
  const ReversePostOrderTraversal<Function*> order(&function);
  // The second round sees the stores of a loop's earlier turn.
  for (int round = 0; round < 2; ++round) {
    for (BasicBlock* block : order) stores.visit(*block, free);
  }
  return stores.has_changed() ? PreservedAnalyses::none().preserveSet<CFGAnalyses>()
                              : PreservedAnalyses::all();
}

void narrow_barriers(Module& module) {
  for (Function& kernel : module) {
    const StringRef name = kernel.hasFnAttribute("nvvm.reqntid") ? "nvvm.reqntid" : "nvvm.maxntid";
    if (!kernel.hasFnAttribute(name)) continue;
    std::int64_t items = 1;
    for (const StringRef size : split(kernel.getFnAttribute(name).getValueAsString(), ',')) {
      items *= std::stoll(size.str());
    }
    if (items > warp_size) continue;
    for (Instruction& barrier : make_early_inc_range(instructions(kernel))) {
      if (!is_group_barrier(barrier)) continue;
      IRBuilder<> builder(&barrier);
      builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, builder.getInt32(UINT32_MAX));
      barrier.eraseFromParent();
    }
  }
}

void fence_in_place_of_waits(Module& module) {
  Function* wait = Intrinsic::getDeclarationIfExists(&module, Intrinsic::nvvm_bar_warp_sync);
  if (wait == nullptr) return;
  InlineAsm* fence = InlineAsm::get(FunctionType::get(Type::getVoidTy(module.getContext()), false),
                                    "fence.acquire.cta;", "~{memory}", /*hasSideEffects=*/true);
  for (User* user : make_early_inc_range(wait->users())) {
    auto* call = cast<CallInst>(user);
    auto* lanes = dyn_cast<Instruction>(call->getArgOperand(0));
    // Lanes that were active earlier may have parted since.
    if (lanes == nullptr || !is_call_of(lanes, {Intrinsic::nvvm_activemask}) ||
        lanes->getNextNode() != call || !lanes->hasOneUse()) {
      continue;
    }
    IRBuilder<>(call).CreateCall(fence)->setConvergent();
    call->eraseFromParent();
    lanes->eraseFromParent();
  }
}

}  // namespace clutch
