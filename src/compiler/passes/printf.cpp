#include "compiler/passes/printf.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "base/align.h"
#include "compiler/build_error.h"
#include "compiler/passes/address_spaces.h"

using namespace llvm;

namespace clutch {
namespace {

using Kind = PrintfArgument::Kind;

constexpr std::uint64_t word = 8;

/// For each argument that a format takes, the letter that ends its conversion, or `*`.
std::string conversions_in(StringRef format) {
  std::string letters;
  for (std::size_t at = format.find('%'); at != StringRef::npos; at = format.find('%', at + 1)) {
    const std::size_t start = at;
    at = format.find_first_not_of("0123456789-+ #.*vhlzt", start + 1);
    if (at == StringRef::npos) break;
    if (format[at] == '%' && at == start + 1) continue;
    letters.append(format.slice(start, at).count('*'), '*');
    letters += format[at];
  }
  return letters;
}

class PrintfLowering {
 public:
  PrintfLowering(CallInst& call, Executable& executable)
      : call_(call), executable_(executable), builder_(&call) {}

  void run() {
    Value* format = call_.getArgOperand(0);
    StringRef text;
    const bool is_literal = getConstantStringInfo(format, text);
    if (!is_literal) add_copy(Kind::copied_format, format, builder_.getInt64(UINT64_MAX));
    const std::string conversions = conversions_in(text);
    for (unsigned index = 0; index + 1 < call_.arg_size(); ++index) {
      const char conversion = index < conversions.size() ? conversions[index] : '\0';
      Value* value = call_.getArgOperand(index + 1);
      if (!value->getType()->isPointerTy()) {
        add_number(value);
      } else if (StringRef literal; conversion == 's' && getConstantStringInfo(value, literal)) {
        add_value(Kind::string, builder_.getInt64(string_index(literal)));
      } else if (conversion == 's' || !is_literal) {
        add_copy(Kind::copied_string, value, printed_limit(index));
      } else {
        add_value(Kind::pointer, builder_.CreatePtrToInt(value, builder_.getInt64Ty()));
      }
    }
    executable_.printf_calls.push_back({text.str(), arguments_});
    fields_.emplace_back(builder_.getInt64(executable_.printf_calls.size()), 0);
    write_record();
  }

 private:
  struct Copy {
    Value* text;
    Value* length;
  };

  void add_number(Value* value) {
    Type* type = value->getType();
    if (!type->isIntOrIntVectorTy() && !type->isFPOrFPVectorTy()) {
      reject("printf cannot print a structure");
    }
    add_value(type->isFPOrFPVectorTy() ? Kind::floating : Kind::integer, value);
  }

  void add_value(Kind kind, Value* value) {
    PrintfArgument argument{kind, value->getType()->getScalarSizeInBits() / 8};
    if (const auto* vector = dyn_cast<FixedVectorType>(value->getType())) {
      argument.elements = vector->getNumElements();
    }
    arguments_.push_back(argument);
    fields_.emplace_back(value, size_);
    size_ += align_up(std::uint64_t{argument.element_size} * argument.elements, word);
  }

  /// Adds a string of which the record holds up to `limit` characters.
  void add_copy(Kind kind, Value* pointer, Value* limit) {
    Value* length =
        call_builtin("__clutch_printf_length", builder_.getInt64Ty(), {generic(pointer), limit});
    arguments_.push_back({kind, sizeof(PrintfCopy)});
    fields_.emplace_back(builder_.CreatePtrToInt(pointer, builder_.getInt64Ty()),
                         size_ + offsetof(PrintfCopy, address));
    fields_.emplace_back(length, size_ + offsetof(PrintfCopy, length));
    size_ += sizeof(PrintfCopy);
    copies_.push_back({pointer, length});
  }

  /// The most characters that the format prints of the argument at `index`. The kernel must read no
  /// more, since a pointer for `%p` may point at nothing, and `%.4s` needs no null.
  Value* printed_limit(unsigned index) {
    Value* previous = call_.getArgOperand(index);
    previous = previous->getType()->isIntegerTy()
                   ? builder_.CreateSExtOrTrunc(previous, builder_.getInt32Ty())
                   : builder_.getInt32(0);
    return call_builtin("__clutch_printf_limit", builder_.getInt64Ty(),
                        {generic(call_.getArgOperand(0)), builder_.getInt32(index), previous});
  }

  std::uint64_t string_index(StringRef text) {
    std::vector<std::string>& strings = executable_.printf_strings;
    const auto index = static_cast<std::uint64_t>(find(strings, text) - strings.begin());
    if (index == strings.size()) strings.push_back(text.str());
    return index;
  }

  Value* generic(Value* pointer) {
    return builder_.CreateAddrSpaceCast(pointer, builder_.getPtrTy(address_space::generic));
  }

  Value* call_builtin(StringRef name, Type* result, ArrayRef<Value*> arguments) {
    const auto types = map_to_vector(arguments, [](Value* value) { return value->getType(); });
    auto* type = FunctionType::get(result, types, /*isVarArg=*/false);
    return builder_.CreateCall(call_.getModule()->getOrInsertFunction(name, type), arguments);
  }

  void write_record() {
    Value* size = builder_.getInt64(size_);
    SmallVector<Value*> starts;
    for (const Copy& copy : copies_) {
      starts.push_back(size);
      size = builder_.CreateAdd(size, builder_.CreateAdd(copy.length, builder_.getInt64(word - 1)));
      size = builder_.CreateAnd(size, ~(word - 1));
    }
    Value* record = call_builtin(printf_reserve, builder_.getPtrTy(address_space::global), {size});
    Value* fits = builder_.CreateIsNotNull(record);
    call_.replaceAllUsesWith(builder_.CreateSExt(builder_.CreateNot(fits), call_.getType()));
    builder_.SetInsertPoint(SplitBlockAndInsertIfThen(fits, &call_, /*Unreachable=*/false));
    for (const auto& [value, offset] : fields_) {
      Value* address = builder_.CreateInBoundsPtrAdd(record, builder_.getInt64(offset));
      builder_.CreateAlignedStore(value, address, Align(word));
    }
    for (const auto [copy, start] : zip_equal(copies_, starts)) {
      call_builtin("__clutch_printf_copy", builder_.getVoidTy(),
                   {builder_.CreateInBoundsPtrAdd(record, start), generic(copy.text), copy.length});
    }
    call_.eraseFromParent();
  }

  CallInst& call_;
  Executable& executable_;
  IRBuilder<> builder_;
  std::vector<PrintfArgument> arguments_;
  /// What the record holds before its copied strings, and where.
  SmallVector<std::pair<Value*, std::uint64_t>> fields_;
  std::uint64_t size_ = word;
  SmallVector<Copy> copies_;
};

}  // namespace

void lower_printf(Module& module, Executable& executable) {
  Function* printf = module.getFunction("printf");
  if (printf == nullptr || !printf->isDeclaration()) return;
  for (User* call : make_early_inc_range(printf->users())) {
    PrintfLowering(*cast<CallInst>(call), executable).run();
  }
}

}  // namespace clutch
