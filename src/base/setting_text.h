#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace clutch {

/// A view of a setting's value as people type it, less the white space and quotes around it that
/// files of variables leave in. Only words() allocates.
class SettingText {
 public:
  explicit SettingText(std::string_view value) noexcept;

  std::string_view text() const { return text_; }

  /// Whether the text is one of these words, which are in lower case, in any case.
  bool is(std::initializer_list<std::string_view> words) const noexcept;
  /// An empty text, or a word such as `auto`.
  bool means_default() const noexcept;
  bool means_on() const noexcept;
  bool means_off() const noexcept;

  /// The items of a list, whichever punctuation parts them.
  std::vector<SettingText> words() const;
  /// Nothing unless the whole text is a whole number.
  std::optional<std::uint64_t> count() const noexcept;

 private:
  std::string_view text_;
};

}  // namespace clutch
