#include "base/setting_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace clutch {
namespace {

constexpr std::string_view white_space = " \t\r\n";

/// The curly quotes come from text that was pasted from word processors and web pages.
constexpr std::array quotes = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"\"", "\""}, {"'", "'"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}});

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  text.remove_suffix(text.size() - (text.find_last_not_of(white_space) + 1));
  return text;
}

/// std::tolower will not do: it follows the application's locale, and in Turkish the lower case of
/// I is not i.
char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

SettingText::SettingText(std::string_view value) noexcept : text_(trimmed(value)) {
  for (const auto& [open, close] : quotes) {
    if (text_.size() < open.size() + close.size()) continue;
    if (!text_.starts_with(open) || !text_.ends_with(close)) continue;
    text_.remove_prefix(open.size());
    text_.remove_suffix(close.size());
    text_ = trimmed(text_);
  }
}

bool SettingText::is(std::initializer_list<std::string_view> words) const noexcept {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return std::ranges::equal(text_, word, {}, lower); });
}

bool SettingText::means_default() const noexcept { return is({"", "auto", "default"}); }

bool SettingText::means_on() const noexcept {
  return is({"1", "on", "true", "yes", "y", "enable", "enabled"});
}

bool SettingText::means_off() const noexcept {
  return is({"0", "off", "false", "no", "n", "none", "disable", "disabled"});
}

std::vector<SettingText> SettingText::words() const {
  std::vector<SettingText> words;
  for (std::size_t begin = 0, end = 0; begin < text_.size(); begin = end + 1) {
    end = std::min(text_.find_first_of(" \t\r\n,;:+|/&\"'[]()", begin), text_.size());
    if (end > begin) words.emplace_back(text_.substr(begin, end - begin));
  }
  return words;
}

std::optional<std::uint64_t> SettingText::count() const noexcept {
  std::uint64_t number = 0;
  const auto [rest, error] = std::from_chars(text_.begin(), text_.end(), number);
  if (error != std::errc() || rest != text_.end()) return std::nullopt;
  return number;
}

}  // namespace clutch
