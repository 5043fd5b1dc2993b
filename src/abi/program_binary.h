#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi/executable.h"

namespace clutch {

/// The binary that CL_PROGRAM_BINARIES returns and clutch-cc writes. Applications store it, so
/// every later release must be able to open it, from the bitcode if need be.
struct ProgramBinary {
  enum class Kind : std::uint8_t { object, library, executable };

  Kind kind = Kind::executable;
  /// What the front end compiled for.
  Target target;
  /// The front end's output, linked with the program's other parts but with no builtins.
  std::string bitcode;
  /// The build options that bear on making native code from the bitcode.
  std::vector<std::string> options;
  /// Whether the program was compiled with -cl-kernel-arg-info.
  bool argument_info = false;
  /// Whether the bitcode is right for the target's processor alone, as when the source tested one
  /// of that processor's macros.
  bool processor_specific = false;
  /// Absent in objects and libraries.
  std::optional<Executable> native;
};

/// Throws CL_INVALID_BINARY if the binary is specific to another processor than the target's.
void require_processor(const ProgramBinary& binary, const Target& target);

/// Identifies this release's compiler and the conventions in this folder.
std::string_view build_id();

std::string encode(const ProgramBinary& binary);

/// Who made a binary's bytes.
enum class Origin : std::uint8_t {
  /// Any release, on any machine. Native code is left out if it is from another build id, or for
  /// a CPU with other features than this one.
  stored,
  /// The compiler that this process runs, whose native code is taken as it is.
  compiler,
};

/// Throws CL_INVALID_BINARY with the cause.
ProgramBinary decode_program_binary(std::string_view bytes, Origin origin = Origin::stored);

}  // namespace clutch
