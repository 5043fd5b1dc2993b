#include "compiler/targets/gpu_entry.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/passes/address_spaces.h"
#include "compiler/passes/call_graph.h"
#include "compiler/passes/kernel_entry.h"
#include "compiler/passes/kernel_info.h"

using namespace llvm;

namespace clutch {
namespace {

using Kind = ArgumentInfo::Kind;

/// Profilers show the symbol, so it is the kernel's name wherever PTX allows that.
std::string symbol_for(StringRef name) {
  const bool plain = all_of(name, [](char letter) { return isAlnum(letter) || letter == '_'; });
  constexpr std::array<StringRef, 5> reserved = {"_", "WARP_SZ", "function_name", "inlined_at",
                                                 "A7"};
  return plain && !is_contained(reserved, name) ? name.str() : "kernel$" + toHex(name);
}

Constant* dynamic_local_memory(Module& module) {
  if (GlobalVariable* known = module.getNamedGlobal(dynamic_local_name)) return known;
  auto* memory =
      new GlobalVariable(module, ArrayType::get(Type::getInt8Ty(module.getContext()), 0), false,
                         GlobalValue::ExternalLinkage, nullptr, dynamic_local_name, nullptr,
                         GlobalValue::NotThreadLocal, address_space::local);
  memory->setAlignment(Align(local_alignment));
  return memory;
}

bool is_passed_directly(const Argument& argument, const ArgumentInfo& info) {
  if (info.kind == Kind::image) return false;
  return info.kind != Kind::value || argument.getType()->isIntegerTy() ||
         argument.getType()->isFloatingPointTy();
}

class EntrySignature {
 public:
  EntrySignature(LLVMContext& context, Attribute::AttrKind by_memory, unsigned parameter_space)
      : context_(context), by_memory_(by_memory), parameter_space_(parameter_space) {}

  void add(const Argument& argument, const ArgumentInfo& info, Variant variant) {
    if (!is_passed_directly(argument, info)) {
      add_bytes(info.size, parameter_alignment(info.size));
    } else if (info.kind == Kind::local_pointer) {
      add(Type::getInt32Ty(context_), AttrBuilder(context_));
    } else if (info.kind == Kind::value || info.kind == Kind::sampler) {
      add(argument.getType(), AttrBuilder(context_));
    } else {
      add(argument.getType(), pointer_attributes(argument, info, variant));
    }
  }

  void add_bytes(std::uint64_t size, std::uint64_t alignment) {
    AttrBuilder attributes(context_);
    attributes.addTypeAttr(by_memory_, ArrayType::get(Type::getInt8Ty(context_), size))
        .addAlignmentAttr(alignment)
        .addAttribute(Attribute::NoAlias)
        .addAttribute(Attribute::ReadOnly);
    add(PointerType::get(context_, parameter_space_), attributes);
  }

  void add_address_of_arguments() {
    AttrBuilder attributes(context_);
    attributes.addAttribute(Attribute::NoAlias).addAttribute(Attribute::ReadOnly);
    add(PointerType::get(context_, address_space::global),
        attributes.addAlignmentAttr(fast_pointer_alignment));
  }

  Function& create(Module& module) const {
    Function* entry = Function::Create(FunctionType::get(Type::getVoidTy(context_), types_, false),
                                       Function::ExternalLinkage, "", module);
    entry->setAttributes(AttributeList::get(context_, {}, {}, attributes_));
    return *entry;
  }

 private:
  void add(Type* type, const AttrBuilder& attributes) {
    types_.push_back(type);
    attributes_.push_back(AttributeSet::get(context_, attributes));
  }

  /// Memory that is both read-only and unaliased is loaded through the GPU's read-only cache.
  AttrBuilder pointer_attributes(const Argument& argument, const ArgumentInfo& info,
                                 Variant variant) const {
    AttrBuilder attributes(context_);
    if (!info.written) attributes.addAttribute(Attribute::ReadOnly);
    if (argument.hasNoAliasAttr() || info.kind == Kind::constant_pointer ||
        (info.is_restrict && !info.written)) {
      attributes.addAttribute(Attribute::NoAlias);
    }
    if (variant == Variant::fast) attributes.addAlignmentAttr(fast_pointer_alignment);
    return attributes;
  }

  LLVMContext& context_;
  Attribute::AttrKind by_memory_;
  unsigned parameter_space_;
  SmallVector<Type*> types_;
  SmallVector<AttributeSet> attributes_;
};

void connect_arguments(Function& kernel, Function& entry, const KernelInfo& info) {
  Builder builder(&*entry.getEntryBlock().begin());
  for (auto [argument, described, parameter] : zip(kernel.args(), info.arguments, entry.args())) {
    Value* value = &parameter;
    if (described.kind == Kind::local_pointer) {
      value = local_argument(builder, dynamic_local_memory(*entry.getParent()), value);
    } else if (!is_passed_directly(argument, described)) {
      value = load_argument(builder, argument, described, value);
    }
    argument.replaceAllUsesWith(value);
  }
}

/// The entry's first parameter is the address of all the arguments.
void connect_arguments_in_memory(Function& kernel, Function& entry, const KernelInfo& info) {
  Builder builder(&*entry.getEntryBlock().begin());
  for (auto [argument, described] : zip_equal(kernel.args(), info.arguments)) {
    if (argument.use_empty()) continue;
    Value* address = field_address(builder, entry.getArg(0), described.offset);
    if (argument.hasByValAttr() || argument.hasByRefAttr()) {
      address = builder.CreateAddrSpaceCast(address, argument.getType());
    }
    Value* value = described.kind == Kind::local_pointer
                       ? local_argument(builder, dynamic_local_memory(*entry.getParent()),
                                        builder.CreateLoad(builder.getInt32Ty(), address))
                       : load_argument(builder, argument, described, address);
    // Without this, LLVM compares each of thousands of loads with all the others.
    if (auto* load = dyn_cast<LoadInst>(value)) {
      load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(entry.getContext(), {}));
    }
    argument.replaceAllUsesWith(value);
  }
}

void connect_hidden_arguments(Function& entry) {
  Builder builder(&*entry.getEntryBlock().begin());
  Value* hidden = entry.getArg(entry.arg_size() - 1);
  replace_calls(entry, "__clutch_launch", builder.CreateAddrSpaceCast(hidden, builder.getPtrTy()));
  replace_calls(entry, "__clutch_dynamic_local", [&](Builder& /*builder*/, CallInst& /*call*/) {
    return dynamic_local_memory(*entry.getParent());
  });
}

void place_local_variables(Function& entry, KernelInfo& info) {
  const LocalVariables variables(entry);
  if (variables.size() <= max_static_local_size) {
    info.static_local_size = variables.size();
  } else {
    info.reserved_local_size = variables.size();
    variables.move_to(dynamic_local_memory(*entry.getParent()));
  }
}

}  // namespace

Function& make_gpu_entry(Function& kernel, KernelInfo& info, Variant variant,
                         Attribute::AttrKind by_memory, unsigned parameter_space) {
  EntrySignature signature(kernel.getContext(), by_memory, parameter_space);
  if (info.arguments_in_memory) {
    signature.add_address_of_arguments();
  } else {
    for (auto [argument, described] : zip_equal(kernel.args(), info.arguments)) {
      signature.add(argument, described, variant);
    }
  }
  signature.add_bytes(sizeof(HiddenArguments), alignof(HiddenArguments));
  Function& entry = signature.create(*kernel.getParent());
  entry.setCallingConv(kernel.getCallingConv());
  move_body(kernel, entry);
  (info.arguments_in_memory ? connect_arguments_in_memory : connect_arguments)(kernel, entry, info);
  connect_hidden_arguments(entry);
  kernel.eraseFromParent();

  info.symbol = symbol_for(info.name);
  entry.setName(info.symbol);
  fix_group_size(entry, has_fixed_group_size(info, variant) ? info.required_local_size
                                                            : std::array<std::uint32_t, 3>{});
  place_local_variables(entry, info);
  return entry;
}

bool has_fixed_group_size(const KernelInfo& info, Variant variant) {
  return info.required_local_size[0] != 0 && (info.uniform_groups || variant == Variant::fast);
}

std::uint32_t largest_group(const LaunchFacts& facts) {
  const std::uint32_t exact = facts.local_size[0] * facts.local_size[1] * facts.local_size[2];
  return facts.max_group_size != 0 ? facts.max_group_size : exact;
}

void narrow_atomics(Module& module, StringRef device) {
  const SyncScope::ID scope = module.getContext().getOrInsertSyncScopeID(device);
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      if (getAtomicSyncScopeID(&instruction) == SyncScope::System) {
        setAtomicSyncScopeID(&instruction, scope);
      }
    }
  }
}

}  // namespace clutch
