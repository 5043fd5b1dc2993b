#include "compiler/targets/narrow_stores.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include "base/format.h"

using namespace llvm;

namespace clutch {
namespace {

/// By LLVM's names for its registers, or 0 for any other operand.
unsigned register_width(StringRef operand) {
  const StringRef kind = operand.rtrim("0123456789");
  if (kind == "%rs") return 16;
  if (kind == "%r") return 32;
  return kind == "%rd" ? 64 : 0;
}

/// Takes a line such as "\tst.global.v2.b8 \t[%rd1], {%rs1, %rs2};", and returns its replacement,
/// or nothing if it needs none.
std::string guard_store(StringRef line) {
  const auto [instruction, values] = line.split("], ");
  unsigned stored_width = 0;
  if (instruction.split(' ').first.rsplit(".b").second.getAsInteger(10, stored_width)) return {};

  SmallVector<StringRef> operands;
  SplitString(values, operands, "{}, ;");
  std::string moves;
  SmallVector<std::string> guarded;
  for (const StringRef operand : operands) {
    guarded.push_back(operand.str());
    const unsigned width = register_width(operand);
    if (width <= stored_width) continue;
    guarded.back() = clutch::format("%bits{}", guarded.size());
    moves +=
        clutch::format(".reg .b{0} {1}; mov.b{0} {1}, {2}; ", width, guarded.back(), operand.str());
  }
  if (moves.empty()) return {};
  const std::string list = join(guarded, ", ");
  return clutch::format("\t{{ {}{}], {}; }}", moves, instruction.ltrim().str(),
                        values.starts_with("{") ? "{" + list + "}" : list);
}

}  // namespace

std::string guard_narrow_stores(std::string_view ptx) {
  std::string result;
  result.reserve(ptx.size());
  for (StringRef rest = ptx; !rest.empty(); rest = rest.split('\n').second) {
    const StringRef line = rest.split('\n').first;
    // Inline assembly may hold several statements on a line, and is its author's to get right.
    const bool is_store = line.starts_with("\tst.") && line.find(';') == line.size() - 1;
    const std::string replacement = is_store ? guard_store(line) : "";
    result += replacement.empty() ? std::string_view(line) : replacement;
    result += '\n';
  }
  return result;
}

}  // namespace clutch
