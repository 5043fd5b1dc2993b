// clutch-pack-builtins OUTPUT [OLD=NEW...] [BITCODE...] writes a builtin archive, in which the
// functions named OLD are named NEW. It runs during the build.

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include <map>

#include "compiler/library/archive.h"

using namespace llvm;

namespace clutch {
namespace {

void check(Error error) { ExitOnError("clutch-pack-builtins: ")(std::move(error)); }

/// One module of the archive. It declares each global that its definitions turn out to use.
class Shard final : public ValueMaterializer {
 public:
  explicit Shard(const Module& source) : module_("", source.getContext()) {
    module_.setDataLayout(source.getDataLayout());
    module_.setTargetTriple(source.getTargetTriple());
  }

  /// Takes the definition, and leaves `source` a declaration.
  void take(GlobalObject& source) {
    Value* copy = mapper_.mapValue(source);
    if (auto* variable = dyn_cast<GlobalVariable>(&source)) {
      cast<GlobalVariable>(copy)->setInitializer(mapper_.mapConstant(*variable->getInitializer()));
      return;
    }
    auto& from = cast<Function>(source);
    auto& to = cast<Function>(*copy);
    to.splice(to.end(), &from);
    for (Argument& old : from.args()) old.replaceAllUsesWith(to.getArg(old.getArgNo()));
    for (Instruction& instruction : instructions(to)) {
      // Programs are compiled without type-based aliasing, so it would only take room.
      instruction.setMetadata(LLVMContext::MD_tbaa, nullptr);
      mapper_.remapInstruction(instruction);
    }
  }

  std::string bitcode() const {
    std::string bytes;
    raw_string_ostream stream(bytes);
    WriteBitcodeToFile(module_, stream);
    return bytes;
  }

 private:
  Value* materialize(Value* value) override {
    if (auto* function = dyn_cast<Function>(value)) {
      Function* copy = Function::Create(function->getFunctionType(), Function::ExternalLinkage,
                                        function->getName(), module_);
      copy->copyAttributesFrom(function);
      return copy;
    }
    auto* variable = dyn_cast<GlobalVariable>(value);
    if (variable == nullptr) return nullptr;
    auto* copy =
        new GlobalVariable(module_, variable->getValueType(), variable->isConstant(),
                           GlobalValue::ExternalLinkage, nullptr, variable->getName(), nullptr,
                           GlobalValue::NotThreadLocal, variable->getAddressSpace());
    copy->copyAttributesFrom(variable);
    return copy;
  }

  Module module_;
  ValueToValueMapTy copies_;
  ValueMapper mapper_{copies_, RF_IgnoreMissingLocals | RF_ReuseAndMutateDistinctMDs, nullptr,
                      this};
};

/// The name that overloads share: `sin` for `_Z3sinDv4_f`.
StringRef overload_set(StringRef symbol) {
  StringRef rest = symbol;
  std::size_t length = 0;
  if (!rest.consume_front("_Z") || rest.consumeInteger(10, length)) return symbol;
  return rest.take_front(length);
}

class ArchiveWriter {
 public:
  void rename(StringRef from, StringRef to) { new_names_.emplace(from, to); }

  void add_file(StringRef path) {
    LLVMContext context;
    context.setDiscardValueNames(true);
    SMDiagnostic problem;
    const std::unique_ptr<Module> module = parseIRFile(path, problem, context);
    if (!module) check(createStringError(path + ": " + problem.getMessage()));

    for (const auto& [from, to] : new_names_) {
      if (Function* function = module->getFunction(from)) function->setName(to);
    }

    std::map<std::string, std::vector<GlobalObject*>> sets;
    for (GlobalObject& object : module->global_objects()) {
      if (object.isDeclaration() || object.getName().starts_with("llvm.")) continue;
      // Shards reach one another's private parts by name, so each gets one that is its file's own.
      if (object.hasLocalLinkage()) {
        object.setName(object.getName() + "." + sys::path::stem(path));
      }
      sets[overload_set(object.getName()).str()].push_back(&object);
    }
    for (const auto& [name, objects] : sets) add_shard(*module, objects);
  }

  void write(raw_ostream& stream) const {
    const auto count = static_cast<std::uint32_t>(entries_.size());
    const std::uint32_t index_size = sizeof count + count * sizeof(ArchiveEntry);
    stream.write(reinterpret_cast<const char*>(&count), sizeof count);
    for (ArchiveEntry entry : make_second_range(entries_)) {
      entry.symbol.offset += index_size;
      entry.bitcode.offset += index_size;
      stream.write(reinterpret_cast<const char*>(&entry), sizeof entry);
    }
    stream << bytes_;
  }

 private:
  void add_shard(const Module& source, ArrayRef<GlobalObject*> objects) {
    Shard shard(source);
    for (GlobalObject* object : objects) shard.take(*object);
    const ArchiveSpan bitcode = append(shard.bitcode());
    for (const GlobalObject* object : objects) {
      const StringRef symbol = object->getName();
      if (!entries_.emplace(symbol, ArchiveEntry{append(symbol), bitcode}).second) {
        check(createStringError(symbol + " is defined twice"));
      }
    }
  }

  ArchiveSpan append(StringRef bytes) {
    bytes_.resize(alignTo(bytes_.size(), 4));
    const ArchiveSpan span{static_cast<std::uint32_t>(bytes_.size()),
                           static_cast<std::uint32_t>(bytes.size())};
    bytes_ += bytes;
    return span;
  }

  std::map<StringRef, StringRef> new_names_;
  std::map<std::string, ArchiveEntry> entries_;
  std::string bytes_;
};

}  // namespace
}  // namespace clutch

int main(int count, char** words) {
  if (count < 2) clutch::check(createStringError("name the output, then the bitcode files"));
  clutch::ArchiveWriter archive;
  for (const StringRef word : ArrayRef(words + 2, words + count)) {
    if (const auto [from, to] = word.split('='); from.starts_with("_Z") && !to.empty()) {
      archive.rename(from, to);
    } else {
      archive.add_file(word);
    }
  }
  clutch::check(writeToOutput(words[1], [&](raw_ostream& stream) {
    archive.write(stream);
    return Error::success();
  }));
}
