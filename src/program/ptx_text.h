#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// PTX as a list of tokens, which can be edited and joined again.
namespace clutch {

/// A name, a number, a word that starts with a dot, a quoted string, or any other character. So
/// `ld.param.u64` is three tokens.
struct PtxToken {
  bool operator==(std::string_view other) const { return text == other; }

  /// The white space before the token. Of a comment, only the line ends are kept.
  std::string space;
  std::string text;
};

/// Stops after `most` tokens.
std::vector<PtxToken> split_ptx(std::string_view text, std::size_t most = SIZE_MAX);

std::string join_ptx(const std::vector<PtxToken>& tokens);

}  // namespace clutch
