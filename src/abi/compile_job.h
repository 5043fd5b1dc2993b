#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "abi/launch_facts.h"
#include "abi/program_binary.h"

/// The messages between the library and the compiler. `clutch-cc --job` reads one encoded
/// CompileJob from standard input, writes one encoded CompileResult to `result_descriptor`, and
/// exits with 0 even if the build failed. Any other exit is a crash, which standard error explains.
namespace clutch {

/// The result does not go to standard output, because a preloaded library may print there.
constexpr int result_descriptor = 3;

/// Options that make kernels start with zeros in local or private memory. Stored binaries contain
/// these strings.
constexpr std::string_view zero_local_option = "-clutch-zero-local";
constexpr std::string_view zero_private_option = "-clutch-zero-private";

struct EmbeddedHeader {
  std::string name;
  std::string text;
};

/// Asks for a build of one kernel alone, specialised for the arguments that its launches will have.
struct Specialization {
  /// The kernel's name, or empty to build the whole program.
  std::string kernel;
  /// For Action::link. Either empty, or one value for each argument: an image's format_code(), a
  /// sampler's bits, or zero.
  std::vector<std::uint32_t> constants;
  /// For Action::specialize.
  LaunchFacts facts;
};

struct CompileJob {
  enum class Action : std::uint8_t {
    /// Turns `source` into an executable.
    build,
    /// Turns `source` into an object.
    compile,
    /// Links `inputs` into an executable, or with -create-library into a library. With one input
    /// and no options, this makes new native code for a stored binary, or makes its other variant.
    link,
    /// Rebuilds one kernel of the only input, which must have native code. The resulting binary has
    /// only native code.
    specialize,
  };

  Action action = Action::build;
  Target target;
  Variant variant = Variant::fast;
  /// The options as the application gave them. The compiler splits and checks them.
  std::string options;
  std::string source;
  /// Whether `source` is a module of SPIR-V.
  bool is_spirv = false;
  /// The file name that diagnostics give for the source.
  std::string source_name = "program.cl";
  std::vector<EmbeddedHeader> headers;
  /// Encoded ProgramBinary values.
  std::vector<std::string> inputs;
  Specialization specialization;
  /// Unless it is zero, this overrides any limit on registers in `options`.
  std::uint32_t max_registers = 0;
  /// Asks for machine code in place of PTX, if NVIDIA's driver has an assembler to make it.
  bool assembles = false;
};

/// A path that the preprocessor tried to open. A cached result is valid only while every such path
/// is unchanged.
struct IncludedFile {
  /// The `hash` of a path at which there was a folder.
  static constexpr const char* folder = "folder";

  /// The path as it was opened, so it may be relative to the working directory.
  std::string path;
  /// The content_hash() of the bytes that the compiler read, or empty if there was nothing to read.
  std::string hash;
};

struct CompileResult {
  enum class Status : std::uint8_t { success, invalid_options, failure };

  Status status = Status::failure;
  std::string log;
  /// An encoded ProgramBinary, on success.
  std::string binary;
  std::vector<IncludedFile> included_files;
};

/// Returns a 128-bit hash of the bytes, in hexadecimal.
std::string content_hash(std::string_view bytes);

/// An encoded job for the CPU also identifies this host's CPU features, so that the bytes can serve
/// in a cache key.
std::string encode(const CompileJob& job);
std::string encode(const CompileResult& result);

/// These throw an Error on damaged input.
CompileJob decode_compile_job(std::string_view bytes);
CompileResult decode_compile_result(std::string_view bytes);

}  // namespace clutch
