#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "program/ptx_text.h"

namespace clutch {

/// A parameter or a variable of PTX, such as `.param .align 8 .b8 pair[16]`.
struct PtxDeclaration {
  std::string name;
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  /// Whether the type is a single 64-bit integer.
  bool is_word = false;
  /// The tokens from `.ptr` up to the name, or none if the declaration has no `.ptr`.
  std::span<PtxToken> pointer_attributes;
};

/// Reads the tokens that follow the state space, up to any initialiser. A variable's declaration
/// may give several names. Throws CL_INVALID_BINARY.
std::vector<PtxDeclaration> read_ptx_declaration(std::span<PtxToken> tokens);

/// Throws CL_INVALID_BINARY unless the token is a whole number of 32 bits.
std::uint32_t read_ptx_number(const PtxToken& token);

}  // namespace clutch
