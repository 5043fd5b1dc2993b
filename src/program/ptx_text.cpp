#include "program/ptx_text.h"

#include <algorithm>
#include <utility>

namespace clutch {
namespace {

bool continues_word(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '$';
}

/// The length up to and including the first `end` after `from`, or of all the text if there is
/// none.
std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

std::size_t length_of_space(std::string_view text) {
  if (text.starts_with("//")) return length_through(text, "\n", 2);
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  return std::min(text.find_first_not_of(" \t\r\n\f\v"), text.size());
}

std::size_t length_of_token(std::string_view text) {
  if (text.starts_with('"')) return length_through(text, "\"", 1);
  if (!continues_word(text[0]) && text[0] != '.' && text[0] != '%') return 1;
  return std::find_if_not(text.begin() + 1, text.end(), continues_word) - text.begin();
}

}  // namespace

std::vector<PtxToken> split_ptx(std::string_view text, std::size_t most) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  while (text.ends_with('\0')) text.remove_suffix(1);

  std::vector<PtxToken> tokens;
  std::string space;
  while (!text.empty() && tokens.size() < most) {
    std::size_t length = length_of_space(text);
    if (length > 0) {
      const std::size_t lines = std::ranges::count(text.substr(0, length), '\n');
      space += lines > 0 ? std::string(lines, '\n') : " ";
    } else {
      length = length_of_token(text);
      tokens.push_back({std::exchange(space, ""), std::string(text.substr(0, length))});
    }
    text.remove_prefix(length);
  }
  return tokens;
}

std::string join_ptx(const std::vector<PtxToken>& tokens) {
  std::string text;
  for (const PtxToken& token : tokens) text.append(token.space).append(token.text);
  return text + '\n';
}

}  // namespace clutch
