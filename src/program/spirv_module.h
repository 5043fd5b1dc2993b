#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clutch {

/// An application's SPIR-V, which is parsed only to find its specialization constants. The compiler
/// validates the rest. The program's lock guards this object.
class SpirvModule {
 public:
  /// Throws CL_INVALID_VALUE unless the bytes are a header and whole instructions.
  explicit SpirvModule(std::string bytes);

  /// The module as the application gave it, which never changes.
  const std::string& bytes() const { return bytes_; }

  /// Throws clSetProgramSpecializationConstant's errors.
  void specialize(std::uint32_t id, std::string_view value);

  /// Returns the module with the values set so far as its constants' defaults.
  std::string specialized() const;

 private:
  struct Constant {
    std::uint32_t id;
    /// The constant's index among the module's instructions.
    std::size_t place;
    /// The constant's width, or zero for a Boolean.
    std::size_t bits;
    /// Empty until the application sets the constant.
    std::string value = {};
  };

  const std::string bytes_;
  std::vector<Constant> constants_;
};

}  // namespace clutch
