#include "program/ptx_declaration.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "base/error.h"

namespace clutch {
namespace {

/// Returns a PTX type's size in bytes, or zero for a word that is not a type.
std::uint64_t size_of_type(std::string_view word) {
  if (word == ".f16x2" || word == ".bf16x2") return 4;
  const std::size_t digits = std::min(word.find_first_not_of(".bsuf"), word.size());
  for (const std::uint64_t size : {1, 2, 4, 8, 16}) {
    if (digits > 1 && word.substr(digits) == std::to_string(8 * size)) return size;
  }
  return 0;
}

}  // namespace

std::uint32_t read_ptx_number(const PtxToken& token) {
  char* end = nullptr;
  const std::uint64_t number = std::strtoull(token.text.c_str(), &end, 0);
  require(end != token.text.c_str() && number <= UINT32_MAX, CL_INVALID_BINARY,
          "the PTX has '{}' where a size should be", token.text);
  return number;
}

std::vector<PtxDeclaration> read_ptx_declaration(std::span<PtxToken> tokens) {
  PtxDeclaration type;
  std::uint64_t elements = 1;
  auto token = tokens.begin();
  const auto pointer = std::ranges::find(tokens, ".ptr", &PtxToken::text);
  for (; token != tokens.end() && token->text.starts_with('.'); ++token) {
    if (*token == ".align" && token + 1 != tokens.end()) {
      const std::uint32_t alignment = read_ptx_number(*++token);
      // After `.ptr`, an alignment is that of the memory that the pointer leads to.
      if (token < pointer) type.alignment = alignment;
    } else if (*token == ".attribute") {
      token = std::find(token, tokens.end() - 1, ")");
    } else if (*token == ".v2" || *token == ".v4") {
      elements = *token == ".v2" ? 2 : 4;
    } else if (const std::uint64_t size = size_of_type(token->text)) {
      type.size = size;
      type.is_word = size == 8 && *token != ".f64" && elements == 1;
    }
  }
  require(token != tokens.end(), CL_INVALID_BINARY, "a declaration in the PTX has no name");
  require(type.size != 0 && std::has_single_bit(type.alignment), CL_INVALID_BINARY,
          "'{}' in the PTX has no plain type, or a bad alignment", token->text);
  type.size *= elements;
  type.alignment = std::max(type.alignment, type.size);
  if (pointer < token) type.pointer_attributes = {pointer, token};

  std::vector<PtxDeclaration> declared;
  for (bool is_name = true; token != tokens.end() && *token != "="; ++token) {
    if (is_name) declared.emplace_back(type).name = token->text;
    is_name = *token == ",";
    if ((*token != "[" && *token != "<") || token + 1 == tokens.end()) continue;
    PtxDeclaration& array = declared.back();
    array.is_word = false;
    // An array with no length takes that of its initialiser, and counts as one element here.
    if (token[1] != "]") array.size *= read_ptx_number(token[1]);
    require(array.size <= UINT32_MAX, CL_INVALID_BINARY, "'{}' in the PTX is too large",
            array.name);
  }
  require(!declared.empty(), CL_INVALID_BINARY, "a declaration in the PTX has no name");
  return declared;
}

}  // namespace clutch
