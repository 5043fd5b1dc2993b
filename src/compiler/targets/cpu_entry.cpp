#include "compiler/targets/cpu_entry.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "abi/cpu_kernel.h"
#include "compiler/passes/address_spaces.h"
#include "compiler/passes/barriers.h"
#include "compiler/passes/interleave.h"
#include "compiler/passes/kernel_entry.h"
#include "compiler/targets/cpu_stack.h"

using namespace llvm;

namespace clutch {
namespace {

/// What a work-item is given, before the kernel's own arguments.
enum Given : std::uint8_t {
  group,
  launch,
  local_id,
  static_local,
  private_memory,
  private_size,
  first_turn,
  waiting,
  given_count,
};

/// No store of the kernel's can change a copy, so the optimiser keeps its fields in registers.
AllocaInst* private_copy(Builder& builder, Value* source, std::uint64_t size) {
  AllocaInst* copy = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), size));
  copy->setAlignment(Align(16));
  builder.CreateMemCpy(copy, copy->getAlign(), source, Align(8), size);
  return copy;
}

/// An address and a size, as builtins/cpu/primitives.cl takes them.
Value* span(Builder& builder, Value* start, Value* size) {
  Type* word = builder.getInt64Ty();
  Value* both = builder.CreateVectorSplat(2, builder.CreatePtrToInt(start, word));
  return builder.CreateInsertElement(both, size, 1);
}

void answer_primitives(Function& item, const KernelInfo& info) {
  replace_calls(item, "__clutch_cpu_group", item.getArg(group));
  replace_calls(item, "__clutch_launch", item.getArg(launch));
  replace_calls(item, "__clutch_cpu_local_id", item.getArg(local_id));
  fix_group_size(item,
                 info.uniform_groups ? info.required_local_size : std::array<std::uint32_t, 3>{});
  replace_calls(item, frame_primitive, item.getArg(private_memory));
  replace_calls(item, "__clutch_cpu_frame_span", [&](Builder& builder, CallInst& /*call*/) {
    return span(builder, item.getArg(private_memory), item.getArg(private_size));
  });
  replace_calls(item, "__clutch_cpu_static_local", [&](Builder& builder, CallInst& /*call*/) {
    return span(builder, item.getArg(static_local), builder.getInt64(info.static_local_size));
  });
  replace_calls(item, "__clutch_cpu_stack", [&](Builder& builder, CallInst& /*call*/) {
    Value* top =
        load_field(builder, builder.getPtrTy(), item.getArg(group), offsetof(CpuGroup, stack_top));
    return span(builder, builder.CreatePtrAdd(top, builder.getInt64(-cpu_stack_span)),
                builder.getInt64(cpu_stack_span));
  });
}

/// The only calls through a pointer that give a pointer are those for scratch memory.
SmallVector<CallInst*> scratch_calls(Function& entry) {
  SmallVector<CallInst*> calls;
  for (Instruction& instruction : instructions(entry)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (call != nullptr && call->isIndirectCall() && call->getType()->isPointerTy()) {
      calls.push_back(call);
    }
  }
  return calls;
}

/// Every copy asks for the scratch memory of all copies, and takes its own part.
void share_scratch(CallInst& call, unsigned copies) {
  constexpr std::uint64_t page = 4096;
  Builder builder(&call);
  Value* size = builder.CreateAnd(
      builder.CreateAdd(call.getArgOperand(0), builder.getInt64(page - 1)), -page);
  Value* offset =
      builder.CreateMul(size, builder.CreateZExt(copy_number(builder), size->getType()));
  Value* all = builder.CreateCall(call.getFunctionType(), call.getCalledOperand(),
                                  builder.CreateMul(size, builder.getInt64(copies)));
  call.replaceAllUsesWith(
      builder.CreateSelect(builder.CreateIsNull(all), all, builder.CreatePtrAdd(all, offset)));
  call.eraseFromParent();
}

/// Moves the kernel's code to a function that runs one work-item.
Function& make_work_item(Function& kernel, KernelInfo& info) {
  Builder builder(kernel.getContext());
  SmallVector<Type*> types(given_count, builder.getPtrTy());
  types[local_id] = FixedVectorType::get(builder.getInt32Ty(), 3);
  types[static_local] = builder.getPtrTy(address_space::local);
  types[private_size] = builder.getInt64Ty();
  types[first_turn] = builder.getInt1Ty();
  append_range(types, kernel.getFunctionType()->params());

  Function& item = *Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                                     Function::InternalLinkage, "", kernel.getParent());
  move_body(kernel, item);
  item.removeFnAttr(Attribute::NoInline);
  item.addFnAttr(Attribute::AlwaysInline);
  for (Argument& argument : kernel.args()) {
    argument.replaceAllUsesWith(item.getArg(given_count + argument.getArgNo()));
  }
  const LocalVariables variables(item);
  info.static_local_size = variables.size();
  variables.move_to(item.getArg(static_local));
  answer_primitives(item, info);
  return item;
}

/// Builds the CpuKernel round a work-item function.
class GroupLoop {
 public:
  GroupLoop(Function& entry, const KernelInfo& info, std::optional<FrameLayout> frame)
      : entry_(entry),
        info_(info),
        frame_(frame),
        builder_(BasicBlock::Create(entry.getContext(), "", &entry)),
        given_(given_count) {}

  void build(const Function& kernel, Function& item) {
    given_[waiting] = builder_.CreateAlloca(builder_.getInt1Ty());
    given_[group] = private_copy(builder_, entry_.getArg(0), sizeof(CpuGroup));
    load_arguments(kernel);
    for (unsigned axis = 0; axis < sizes_.size(); ++axis) {
      sizes_[axis] = group_field(builder_.getInt32Ty(),
                                 offsetof(CpuGroup, local_size) + axis * sizeof(std::uint32_t));
    }
    take_scratch();
    if (frame_) {
      run_in_turns(item, *frame_);
    } else {
      run_on_stack(item);
    }
    builder_.CreateRet(builder_.getInt32(0));
  }

 private:
  Value* group_field(Type* type, std::uint64_t offset) {
    return load_field(builder_, type, given_[group], offset);
  }

  void load_arguments(const Function& kernel) {
    Value* block = group_field(builder_.getPtrTy(), offsetof(CpuGroup, parameters));
    Value* local_memory =
        group_field(builder_.getPtrTy(address_space::local), offsetof(CpuGroup, local_memory));
    given_[launch] = private_copy(builder_, field_address(builder_, block, info_.hidden_offset()),
                                  sizeof(HiddenArguments));
    for (auto [argument, described] : zip_equal(kernel.args(), info_.arguments)) {
      Value* address = field_address(builder_, block, described.offset);
      given_.push_back(described.kind == ArgumentInfo::Kind::local_pointer
                           ? local_argument(builder_, local_memory,
                                            builder_.CreateLoad(builder_.getInt32Ty(), address))
                           : load_argument(builder_, argument, described, address));
    }
  }

  /// Scratch memory holds the kernel's local variables, and then each work-item's frame.
  void take_scratch() {
    PointerType* local_pointer = builder_.getPtrTy(address_space::local);
    given_[static_local] = ConstantPointerNull::get(local_pointer);
    if (!frame_ && info_.static_local_size == 0) return;

    const FrameLayout frame = frame_.value_or(FrameLayout{});
    Value* items = builder_.CreateMul(sizes_[0], builder_.CreateMul(sizes_[1], sizes_[2]));
    const std::uint64_t frames_offset = alignTo(info_.static_local_size, frame.alignment);
    Value* size = builder_.CreateAdd(builder_.getInt64(frames_offset), times(items, frame.size));
    auto* type = FunctionType::get(builder_.getPtrTy(), {builder_.getInt64Ty()}, false);
    Value* scratch = builder_.CreateCall(
        type, group_field(builder_.getPtrTy(), offsetof(CpuGroup, scratch)), size);

    BasicBlock* refused = new_block();
    BasicBlock* granted = new_block();
    builder_.CreateCondBr(builder_.CreateIsNull(scratch), refused, granted);
    Builder(refused).CreateRet(builder_.getInt32(cpu_kernel_lacks_scratch));
    builder_.SetInsertPoint(granted);
    given_[static_local] = builder_.CreateAddrSpaceCast(scratch, local_pointer);
    frames_ = field_address(builder_, scratch, frames_offset);
  }

  /// Without barriers, each work-item runs to its end, with this function's stack as its own.
  void run_on_stack(Function& item) {
    given_[private_memory] = ConstantPointerNull::get(builder_.getPtrTy());
    given_[private_size] = builder_.getInt64(0);
    given_[first_turn] = builder_.getTrue();
    for_each_item([&](Value* /*index*/) { builder_.CreateCall(&item, given_); });
  }

  /// Each turn takes every work-item to its next barrier.
  void run_in_turns(Function& item, const FrameLayout& frame) {
    PHINode* first = start_loop(builder_.getTrue());
    given_[first_turn] = first;
    given_[private_size] = builder_.getInt64(frame.size);
    builder_.CreateStore(builder_.getFalse(), given_[waiting]);
    for_each_item([&](Value* index) {
      given_[private_memory] = builder_.CreateInBoundsPtrAdd(frames_, times(index, frame.size));
      builder_.CreateCall(&item, given_);
    });
    end_loop(first, builder_.getFalse(),
             builder_.CreateLoad(builder_.getInt1Ty(), given_[waiting]));
  }

  /// Calls `body` with the linear index, inside three loops.
  void for_each_item(function_ref<void(Value*)> body) {
    std::array<PHINode*, 3> ids{};
    for (const unsigned axis : {2, 1, 0}) ids[axis] = start_loop(builder_.getInt32(0));
    Value* id = PoisonValue::get(FixedVectorType::get(builder_.getInt32Ty(), 3));
    Value* index = builder_.getInt32(0);
    for (const unsigned axis : {2, 1, 0}) {
      id = builder_.CreateInsertElement(id, ids[axis], axis);
      index = builder_.CreateNUWAdd(builder_.CreateNUWMul(index, sizes_[axis]), ids[axis]);
    }
    given_[local_id] = id;
    body(index);
    for (const unsigned axis : {0, 1, 2}) {
      Value* next = builder_.CreateNUWAdd(ids[axis], builder_.getInt32(1));
      end_loop(ids[axis], next, builder_.CreateICmpULT(next, sizes_[axis]));
    }
  }

  PHINode* start_loop(Value* initial) {
    BasicBlock* before = builder_.GetInsertBlock();
    builder_.SetInsertPoint(builder_.CreateBr(new_block())->getSuccessor(0));
    PHINode* variable = builder_.CreatePHI(initial->getType(), 2);
    variable->addIncoming(initial, before);
    return variable;
  }

  void end_loop(PHINode* variable, Value* next, Value* again) {
    variable->addIncoming(next, builder_.GetInsertBlock());
    BasicBlock* after = new_block();
    builder_.CreateCondBr(again, variable->getParent(), after);
    builder_.SetInsertPoint(after);
  }

  Value* times(Value* count, std::uint64_t size) {
    return builder_.CreateMul(builder_.CreateZExt(count, builder_.getInt64Ty()),
                              builder_.getInt64(size));
  }

  BasicBlock* new_block() { return BasicBlock::Create(entry_.getContext(), "", &entry_); }

  Function& entry_;
  const KernelInfo& info_;
  std::optional<FrameLayout> frame_;
  Builder builder_;
  /// The work-item's arguments.
  SmallVector<Value*> given_;
  std::array<Value*, 3> sizes_{};
  Value* frames_ = nullptr;
};

}  // namespace

void make_cpu_entry(Function& kernel, KernelInfo& info) {
  Function& item = make_work_item(kernel, info);
  const std::optional<FrameLayout> frame = make_resumable(
      item, {item.getArg(private_memory), item.getArg(first_turn), item.getArg(waiting)});
  const bool is_possible = !frame || frame->size < impossible_frame_size;

  LLVMContext& context = kernel.getContext();
  auto* type = FunctionType::get(Type::getInt32Ty(context), {PointerType::get(context, 0)}, false);
  info.symbol = "kernel." + info.name;
  Function& entry =
      *Function::Create(type, Function::ExternalLinkage, info.symbol, kernel.getParent());
  entry.addFnAttr(Attribute::NoUnwind);
  if (is_possible) {
    GroupLoop(entry, info, frame).build(kernel, item);
  } else {
    refuse_to_run(entry);
  }
  kernel.eraseFromParent();
}

LaunchValues cpu_launch_values(Function& entry, const KernelInfo& info) {
  const FieldLoads fields(entry);
  Value* described_group = entry.getArg(0);
  LaunchValues values;
  LaunchValues::Values blocks;
  fields.find(described_group, offsetof(CpuGroup, parameters), sizeof(void*), blocks);
  fields.find(described_group, offsetof(CpuGroup, group_id), sizeof(std::uint32_t),
              values.group_id);
  fields.find(described_group, offsetof(CpuGroup, local_size), sizeof(std::uint32_t),
              values.local_size);
  fields.find_hidden(blocks, info.hidden_offset(), values);
  for (const ArgumentInfo& argument : info.arguments) {
    fields.find(blocks, argument.offset, argument.size, values.arguments.emplace_back());
  }
  values.own_memory = blocks;
  append_range(values.own_memory, scratch_calls(entry));
  return values;
}

void assign_cpu_groups(Function& entry, const LaunchFacts& facts, const KernelInfo& info) {
  for (CallInst* call : scratch_calls(entry)) share_scratch(*call, facts.interleaving.groups);

  Builder builder(entry.getContext());
  builder.SetInsertPointPastAllocas(&entry);
  const SmallVector<Use*> uses(make_pointer_range(entry.getArg(0)->uses()));
  Value* own = private_copy(builder, entry.getArg(0), sizeof(CpuGroup));
  for (Use* use : uses) use->set(own);
  const auto set = [&](std::uint64_t offset, Value* value) {
    builder.CreateStore(value, field_address(builder, own, offset));
  };
  Type* word = builder.getInt32Ty();
  Value* block = load_field(builder, builder.getPtrTy(), own, offsetof(CpuGroup, parameters));
  const auto hidden = [&](std::uint64_t offset) {
    return load_field(builder, word, block, info.hidden_offset() + offset);
  };

  Value* stride = hidden(offsetof(HiddenArguments, local_stride));
  Value* local = load_field(builder, builder.getPtrTy(), own, offsetof(CpuGroup, local_memory));
  set(offsetof(CpuGroup, local_memory),
      builder.CreatePtrAdd(local, builder.CreateMul(stride, copy_number(builder))));
  set(offsetof(CpuGroup, local_memory_size), stride);
  const std::uint64_t id_at =
      offsetof(CpuGroup, group_id) + facts.interleaving.axis * sizeof(std::uint32_t);
  Value* count = hidden(offsetof(HiddenArguments, interleaved_groups));
  set(id_at, assign_group(builder, load_field(builder, word, own, id_at), count, facts));
}

}  // namespace clutch
