#include "cli/installation.h"

#include <boost/algorithm/string/replace.hpp>

namespace clutch::cli {

std::filesystem::path library_path() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
         "lib/libclutch.so";
}

// ocl-icd takes a library's path in the first. Khronos's loader finds no folder there, and so no
// other driver, and takes the second.
std::vector<Variable> loader_variables() {
  return {{"OCL_ICD_VENDORS", library_path()},
          {"OCL_ICD_FILENAMES", library_path()},
          {"OCL_ICD_DEFAULT_PLATFORM", "0"}};
}

std::string shell_word(std::string_view text) {
  return "'" + boost::replace_all_copy(std::string(text), "'", R"('\'')") + "'";
}

}  // namespace clutch::cli
