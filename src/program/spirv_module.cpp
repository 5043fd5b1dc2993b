#include "program/spirv_module.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "abi/spirv_words.h"
#include "base/align.h"
#include "base/error.h"

namespace clutch {
namespace {

constexpr std::uint32_t decoration_spec_id = 1;

/// A constant's value follows its type and its result.
constexpr std::size_t value_operand = 2;

}  // namespace

SpirvModule::SpirvModule(std::string bytes) : bytes_(std::move(bytes)) {
  SpirvWords module(bytes_);
  // Both maps are keyed by result id. One pass is enough, because a module has its decorations
  // first, and each type before its constants.
  std::map<std::uint32_t, std::uint32_t> ids;
  std::map<std::uint32_t, std::size_t> widths;
  for (std::size_t place = 0; place < module.instructions().size(); ++place) {
    const SpirvOp op = module.instructions()[place].op();
    const std::span operands = module.instructions()[place].operands();
    if (operands.size() < 2) continue;
    if (op == SpirvOp::decorate && operands[1] == decoration_spec_id && operands.size() > 2) {
      ids[operands[0]] = operands[2];
    } else if (op == SpirvOp::type_int || op == SpirvOp::type_float) {
      widths[operands[0]] = operands[1];
    } else if (op >= SpirvOp::spec_constant_true && op <= SpirvOp::spec_constant &&
               ids.contains(operands[1])) {
      const std::uint32_t id = ids[operands[1]];
      const std::size_t bits = op == SpirvOp::spec_constant ? widths[operands[0]] : 0;
      require(operands.size() == value_operand + divide_up(bits, 32), CL_INVALID_VALUE,
              "the value of specialization constant {} does not fit its type", id);
      constants_.push_back({id, place, bits});
    }
  }
}

void SpirvModule::specialize(std::uint32_t id, std::string_view value) {
  require(std::ranges::count(constants_, id, &Constant::id) != 0, CL_INVALID_SPEC_ID,
          "the module has no specialization constant {}", id);
  for (const Constant& constant : constants_) {
    const std::size_t size = std::max<std::size_t>(constant.bits / 8, 1);
    require(constant.id != id || value.size() == size, CL_INVALID_VALUE,
            "specialization constant {} takes {} bytes, not {}", id, size, value.size());
  }
  for (Constant& constant : constants_) {
    if (constant.id == id) constant.value = value;
  }
}

std::string SpirvModule::specialized() const {
  SpirvWords module(bytes_);
  for (const Constant& constant : constants_) {
    if (constant.value.empty()) continue;
    const SpirvInstruction& instruction = module.instructions()[constant.place];
    if (constant.bits == 0) {
      instruction.set_op(constant.value[0] != 0 ? SpirvOp::spec_constant_true
                                                : SpirvOp::spec_constant_false);
    } else {
      std::memcpy(&instruction.operands()[value_operand], constant.value.data(),
                  constant.value.size());
    }
  }
  return {reinterpret_cast<const char*>(module.words().data()), module.words().size_bytes()};
}

}  // namespace clutch
