#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace clutch {

/// A view of a setting's value as people type it, without the white space and quotes that files of
/// variables often leave around it. Only words() allocates.
class SettingText {
 public:
  explicit SettingText(std::string_view value) noexcept;

  std::string_view text() const { return text_; }

  /// Whether the text equals one of the words, ignoring case. The words must be in lower case.
  bool is(std::initializer_list<std::string_view> words) const noexcept;
  /// Whether the text is empty, or a word such as `auto`.
  bool means_default() const noexcept;
  bool means_on() const noexcept;
  bool means_off() const noexcept;

  /// Splits a list into its items, at white space or at any common separator.
  std::vector<SettingText> words() const;
  /// Returns the text as a whole number, or nothing if it is anything else.
  std::optional<std::uint64_t> count() const noexcept;

 private:
  std::string_view text_;
};

}  // namespace clutch
