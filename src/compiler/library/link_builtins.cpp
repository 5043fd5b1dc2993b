#include "compiler/library/link_builtins.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <algorithm>

#include "compiler/build_error.h"
#include "compiler/library/archive.h"

using namespace llvm;

namespace clutch {
namespace {

using Archives = std::span<const std::string_view>;

StringRef bytes_at(StringRef archive, ArchiveSpan span) {
  return archive.substr(span.offset, span.size);
}

/// The rest of an archive's index, from where `symbol` would be.
std::span<const ArchiveEntry> entries_from(StringRef archive, StringRef symbol) {
  const auto name = [&](const ArchiveEntry& entry) { return bytes_at(archive, entry.symbol); };
  const auto* count = reinterpret_cast<const std::uint32_t*>(archive.data());
  const std::span entries(reinterpret_cast<const ArchiveEntry*>(count + 1), *count);
  return {std::ranges::lower_bound(entries, symbol, std::less<>(), name), entries.end()};
}

/// The bitcode that defines `symbol`, or nothing.
StringRef find_shard(Archives archives, StringRef symbol) {
  for (const StringRef archive : archives) {
    const std::span rest = entries_from(archive, symbol);
    if (!rest.empty() && bytes_at(archive, rest.front().symbol) == symbol) {
      return bytes_at(archive, rest.front().bitcode);
    }
  }
  return {};
}

/// The archives define an overload for generic pointers and none for private ones, as the two are
/// one function for most targets. Where they differ, this defines the one by the other.
void forward_to_generic_overload(Function& function, Archives archives) {
  Module& module = *function.getParent();
  const unsigned private_space = module.getDataLayout().getAllocaAddrSpace();
  const std::string qualifier = clutch::format("U3AS{}", private_space);
  const auto [before, after] = function.getName().rsplit(qualifier);
  const std::string generic = (before + after).str();
  if (after.empty() || find_shard(archives, generic).empty()) return;

  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", &function));
  SmallVector<Value*> arguments;
  SmallVector<Type*> types;
  for (Value& argument : function.args()) {
    const bool is_private = argument.getType() == builder.getPtrTy(private_space);
    arguments.push_back(is_private ? builder.CreateAddrSpaceCast(&argument, builder.getPtrTy())
                                   : &argument);
    types.push_back(arguments.back()->getType());
  }
  auto* type = FunctionType::get(function.getReturnType(), types, false);
  Value* result = builder.CreateCall(module.getOrInsertFunction(generic, type), arguments);
  builder.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
}

/// Opens a shard for `module`, without the definitions that an earlier archive overrides.
std::unique_ptr<Module> open_shard(StringRef bitcode, const Module& module, Archives archives) {
  auto shard = cantFail(getLazyBitcodeModule({bitcode, "builtins"}, module.getContext()));
  for (Function& function : *shard) {
    if (function.isDeclaration()) continue;
    if (find_shard(archives, function.getName()).data() != bitcode.data()) function.deleteBody();
  }
  return shard;
}

}  // namespace

std::vector<std::string_view> builtins_starting(std::string_view prefix, Archives archives) {
  std::vector<std::string_view> symbols;
  for (const StringRef archive : archives) {
    for (const ArchiveEntry& entry : entries_from(archive, prefix)) {
      const StringRef symbol = bytes_at(archive, entry.symbol);
      if (!symbol.starts_with(prefix)) break;
      symbols.push_back(symbol);
    }
  }
  return symbols;
}

void link_builtins(Module& module, Archives archives) {
  Linker linker(module);
  while (true) {
    MapVector<const char*, StringRef> shards;
    // A forwarding function adds a declaration at the end, which this loop then meets.
    for (GlobalObject& object : module.global_objects()) {
      if (!object.isDeclaration() || object.getName().starts_with("llvm.")) continue;
      if (const StringRef shard = find_shard(archives, object.getName()); !shard.empty()) {
        shards.insert({shard.data(), shard});
      } else if (auto* function = dyn_cast<Function>(&object)) {
        forward_to_generic_overload(*function, archives);
      }
    }
    if (shards.empty()) return;
    for (const StringRef shard : make_second_range(shards)) {
      if (linker.linkInModule(open_shard(shard, module, archives), Linker::LinkOnlyNeeded)) {
        reject("the program's declarations clash with the builtins");
      }
    }
  }
}

}  // namespace clutch
