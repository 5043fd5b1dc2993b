#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// What a capture says about programs and launches. These records are stored data, which
/// docs/capture.md describes. A field called `contents` holds the content_hash() of bytes that are
/// stored in a separate file.
namespace clutch::capture {

struct FileRecord {
  bool operator==(const FileRecord&) const = default;

  std::string path;
  /// Empty for a folder.
  std::string contents;
};

/// How to make a program again.
struct ProgramRecord {
  enum class Kind : std::uint8_t { source, spirv, binary, link };

  Kind kind = Kind::source;
  /// Whether the program was compiled to an object, and not built.
  bool is_object = false;
  std::string options;
  /// The source, SPIR-V or binary. Empty for a link.
  std::string contents;
  /// The names of the programs that a link joins.
  std::vector<std::string> inputs;
  /// The headers that clCompileProgram was given.
  std::vector<FileRecord> headers;
  /// The files that the compiler found on the disk, by absolute paths, and its working folder.
  std::vector<FileRecord> files;
  std::string directory;
};

/// Bytes that a launch can reach. No two of a launch's memories overlap.
struct MemoryRecord {
  enum class Kind : std::uint8_t {
    buffer,
    /// The texels of one image, with no padding.
    image,
    /// Memory that the program knew by its address.
    pointer,
  };

  Kind kind = Kind::buffer;
  std::uint64_t size = 0;
  std::string contents;
  /// The original address of a Kind::pointer memory. Values and other memories may hold addresses
  /// within it.
  std::uint64_t address = 0;
  /// Whether the kernel may change the memory.
  bool written = false;
};

struct ImageRecord {
  bool operator==(const ImageRecord&) const = default;

  /// The next three fields have the values of cl_image_desc and cl_image_format.
  std::uint32_t type = 0;
  std::uint32_t channel_order = 0;
  std::uint32_t channel_type = 0;
  /// The layers of an array are the third size, and an unused size is 1.
  std::array<std::uint64_t, 3> size{};
  /// Set only for an image that lies in a buffer.
  std::uint64_t row_pitch = 0;
};

struct ArgumentRecord {
  enum class Kind : std::uint8_t { value, local, sampler, null, memory, image };

  bool has_memory() const { return kind == Kind::memory || kind == Kind::image; }

  Kind kind = Kind::value;
  std::string name;
  std::vector<std::uint8_t> value;
  /// The CLK_ constants of OpenCL C, combined.
  std::uint32_t sampler = 0;
  /// An index into the launch's memories. `offset` and `size` give the argument's part of that
  /// memory.
  std::uint32_t memory = 0;
  std::uint64_t offset = 0;
  /// For a local argument, this is the size of its local memory.
  std::uint64_t size = 0;
  ImageRecord image;
};

struct LaunchRecord {
  std::uint64_t items() const { return global_size[0] * global_size[1] * global_size[2]; }

  /// The name of the process that made the launch.
  std::string application;
  std::string program;
  std::string kernel;
  std::uint32_t dimensions = 0;
  std::array<std::uint64_t, 3> offset{};
  std::array<std::uint64_t, 3> global_size{};
  /// Zeros if the application left the local size to the driver.
  std::array<std::uint64_t, 3> local_size{};
  std::vector<ArgumentRecord> arguments;
  std::vector<MemoryRecord> memories;
};

/// These encode a record as JSON.
std::string encode(const ProgramRecord& program);
std::string encode(const LaunchRecord& launch);

/// These throw an exception that describes any damage. In a record that they return, all indices,
/// offsets and names have been checked.
ProgramRecord decode_program(std::string_view text);
LaunchRecord decode_launch(std::string_view text);

}  // namespace clutch::capture
