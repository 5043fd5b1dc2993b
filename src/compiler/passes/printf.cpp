#include "compiler/passes/printf.h"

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

/// The letter that ends each conversion in a format.
std::string conversions_in(StringRef format) {
  std::string letters;
  for (std::size_t at = format.find('%'); at != StringRef::npos; at = format.find('%', at + 1)) {
    at = format.find_first_of("%diouxXfFeEgGaAcsp", at + 1);
    if (at == StringRef::npos) break;
    if (format[at] != '%') letters += format[at];
  }
  return letters;
}

/// The number that `enter` gives the text at `pointer`. Where that is known only as the kernel
/// runs, the code compares the pointer with each of the program's strings.
Value* string_number(IRBuilder<>& builder, Value* pointer,
                     function_ref<std::uint64_t(StringRef)> enter) {
  StringRef text;
  if (getConstantStringInfo(pointer, text)) return builder.getInt64(enter(text));
  Value* number = builder.getInt64(enter(""));
  for (GlobalVariable& variable : builder.GetInsertBlock()->getModule()->globals()) {
    if (variable.getType() == pointer->getType() && getConstantStringInfo(&variable, text)) {
      number = builder.CreateSelect(builder.CreateICmpEQ(pointer, &variable),
                                    builder.getInt64(enter(text)), number);
    }
  }
  return number;
}

class PrintfLowering {
 public:
  PrintfLowering(CallInst& call, Executable& executable)
      : call_(call), executable_(executable), builder_(&call) {}

  void run() {
    Value* format = call_.getArgOperand(0);
    StringRef text;
    const std::string conversions = getConstantStringInfo(format, text) ? conversions_in(text) : "";
    for (const auto& [index, argument] : enumerate(drop_begin(call_.args()))) {
      add_argument(argument, index < conversions.size() ? conversions[index] : '\0');
    }
    Value* number = string_number(builder_, format, [&](StringRef candidate) {
      executable_.printf_calls.push_back({candidate.str(), arguments_});
      return executable_.printf_calls.size();
    });
    fields_.emplace_back(number, 0);
    write_record();
  }

 private:
  /// `conversion` is null if the format is not known.
  void add_argument(Value* value, char conversion) {
    Type* type = value->getType();
    PrintfArgument argument{type->isFPOrFPVectorTy() ? Kind::floating : Kind::integer};
    if (type->isPointerTy()) {
      const bool is_constant = type->getPointerAddressSpace() == address_space::constant;
      const bool is_string = conversion == 's' || (conversion == '\0' && is_constant);
      argument.kind = is_string ? Kind::string : Kind::pointer;
      value =
          is_string ? string_index(value) : builder_.CreatePtrToInt(value, builder_.getInt64Ty());
    } else if (!type->isIntOrIntVectorTy() && !type->isFPOrFPVectorTy()) {
      reject("printf cannot print a structure");
    }
    argument.element_size = value->getType()->getScalarSizeInBits() / 8;
    if (const auto* vector = dyn_cast<FixedVectorType>(type)) {
      argument.elements = vector->getNumElements();
    }
    arguments_.push_back(argument);
    fields_.emplace_back(value, size_);
    size_ += align_up(std::uint64_t{argument.element_size} * argument.elements, word);
  }

  Value* string_index(Value* pointer) {
    std::vector<std::string>& strings = executable_.printf_strings;
    return string_number(builder_, pointer, [&](StringRef text) {
      const auto index = static_cast<std::uint64_t>(find(strings, text) - strings.begin());
      if (index == strings.size()) strings.push_back(text.str());
      return index;
    });
  }

  void write_record() {
    const FunctionCallee reserve = call_.getModule()->getOrInsertFunction(
        printf_reserve, builder_.getPtrTy(address_space::global), builder_.getInt64Ty());
    Value* record = builder_.CreateCall(reserve, builder_.getInt64(size_));
    Value* fits = builder_.CreateIsNotNull(record);
    call_.replaceAllUsesWith(builder_.CreateSExt(builder_.CreateNot(fits), call_.getType()));
    builder_.SetInsertPoint(SplitBlockAndInsertIfThen(fits, &call_, /*Unreachable=*/false));
    for (const auto& [value, offset] : fields_) {
      Value* address = builder_.CreateInBoundsPtrAdd(record, builder_.getInt64(offset));
      builder_.CreateAlignedStore(value, address, Align(word));
    }
    call_.eraseFromParent();
  }

  CallInst& call_;
  Executable& executable_;
  IRBuilder<> builder_;
  std::vector<PrintfArgument> arguments_;
  /// What the record holds, and where.
  SmallVector<std::pair<Value*, std::uint64_t>> fields_;
  std::uint64_t size_ = word;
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
