#include "program/spirv_module.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "abi/spirv.h"
#include "base/align.h"
#include "base/error.h"

namespace clutch {
namespace {

constexpr std::size_t word = sizeof(std::uint32_t);
constexpr std::size_t header_size = 5 * word;

constexpr std::uint16_t op_type_int = 21;
constexpr std::uint16_t op_type_float = 22;
constexpr std::uint16_t op_spec_constant_true = 48;
constexpr std::uint16_t op_spec_constant_false = 49;
constexpr std::uint16_t op_spec_constant = 50;
constexpr std::uint16_t op_decorate = 71;
constexpr std::uint32_t decoration_spec_id = 1;

/// A constant's value follows its opcode, type and result.
constexpr std::size_t value_offset = 3 * word;

}  // namespace

SpirvModule::SpirvModule(std::string bytes) : bytes_(std::move(bytes)) {
  require(
      bytes_.size() > header_size && bytes_.size() % word == 0 && bytes_.starts_with(spirv_magic),
      CL_INVALID_VALUE, "the {} bytes are not a SPIR-V module", bytes_.size());
  const std::uint32_t major = word_at(word) >> 16;
  const std::uint32_t minor = word_at(word) >> 8 & 0xFF;
  require(major == 1 && minor <= newest_spirv_minor, CL_INVALID_VALUE,
          "the module is of SPIR-V {}.{}, and Clutch takes 1.0 to 1.{}", major, minor,
          newest_spirv_minor);
  find_constants();
}

std::uint32_t SpirvModule::word_at(std::size_t offset) const {
  std::uint32_t value = 0;
  std::memcpy(&value, &bytes_[offset], word);
  return value;
}

void SpirvModule::find_constants() {
  // By result. A module has its decorations first, then each type before its constants.
  std::map<std::uint32_t, std::uint32_t> ids;
  std::map<std::uint32_t, std::size_t> widths;
  for (std::size_t at = header_size, size = 0; at < bytes_.size(); at += size) {
    size = (word_at(at) >> 16) * word;
    require(size > 0 && size <= bytes_.size() - at, CL_INVALID_VALUE,
            "the SPIR-V instruction at byte {} is empty or cut short", at);
    if (size < value_offset) continue;
    const auto operation = static_cast<std::uint16_t>(word_at(at));
    const std::uint32_t first = word_at(at + word);
    const std::uint32_t second = word_at(at + 2 * word);
    if (operation == op_decorate && second == decoration_spec_id && size > value_offset) {
      ids[first] = word_at(at + value_offset);
    } else if (operation == op_type_int || operation == op_type_float) {
      widths[first] = second;
    } else if (operation >= op_spec_constant_true && operation <= op_spec_constant &&
               ids.contains(second)) {
      const std::size_t bits = operation == op_spec_constant ? widths[first] : 0;
      require(size == value_offset + divide_up(bits, 8 * word) * word, CL_INVALID_VALUE,
              "the value of specialization constant {} does not fit its type", ids[second]);
      constants_.push_back({ids[second], at, bits});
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
  std::string module = bytes_;
  for (const Constant& constant : constants_) {
    if (constant.value.empty()) continue;
    if (constant.bits == 0) {
      module[constant.place] = static_cast<char>(constant.value[0] != 0 ? op_spec_constant_true
                                                                        : op_spec_constant_false);
    } else {
      constant.value.copy(&module[constant.place + value_offset], constant.value.size());
    }
  }
  return module;
}

}  // namespace clutch
