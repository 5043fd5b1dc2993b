#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clutch {

/// An application's SPIR-V, read only as far as its specialization constants. The compiler
/// validates the rest. Its program's lock guards it.
class SpirvModule {
 public:
  /// Throws CL_INVALID_VALUE unless the bytes are a header and whole instructions.
  explicit SpirvModule(std::string bytes);

  /// As the application gave it. This never changes.
  const std::string& bytes() const { return bytes_; }

  /// Throws clSetProgramSpecializationConstant's errors.
  void specialize(std::uint32_t id, std::string_view value);

  /// With the values set so far as its constants' defaults.
  std::string specialized() const;

 private:
  struct Constant {
    std::uint32_t id;
    /// Its place among the module's instructions.
    std::size_t place;
    /// Zero for a Boolean.
    std::size_t bits;
    /// Empty until it is set.
    std::string value = {};
  };

  const std::string bytes_;
  std::vector<Constant> constants_;
};

}  // namespace clutch
