#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

#include "abi/compile_job.h"

/// The folder in which the compiler's wrapper leaves what the stand-ins need to know of a GPU
/// image.
namespace clutch::standin {

/// The kinds of file kept for an image: its own ProgramBinary, that of its CPU build, and what the
/// vendor's assembler said if it refused the image.
constexpr std::string_view gpu_build = "gpu";
constexpr std::string_view cpu_build = "cpu";
constexpr std::string_view rejection = "rejected";

inline std::filesystem::path filed_path(std::string_view content, std::string_view kind) {
  return std::filesystem::path(STANDIN_ROOT) / "filed" / (content_hash(content) + "." += kind);
}

inline std::optional<std::string> read_whole(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  return std::string(std::istreambuf_iterator<char>(file), {});
}

}  // namespace clutch::standin
