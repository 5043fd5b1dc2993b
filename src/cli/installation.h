#pragma once

#include <filesystem>
#include <string>
#include <vector>

/// The Clutch that this program belongs to.
namespace clutch::cli {

std::filesystem::path library_path();

struct Variable {
  const char* name;
  std::string value;
};

/// What makes an OpenCL loader list that library and no other.
std::vector<Variable> loader_variables();

/// In quotes, so that a POSIX shell takes it as one word.
std::string shell_word(std::string_view text);

}  // namespace clutch::cli
