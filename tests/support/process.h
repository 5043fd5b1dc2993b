#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace clutch::test {

/// A new empty folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Makes the file's folder if need be.
void write_file(const std::filesystem::path& path, std::string_view bytes);
std::string read_file(const std::filesystem::path& path);

/// The memory that this process has in RAM.
std::size_t resident_bytes();

struct Outcome {
  bool passed;
  std::string output;
  std::string errors;
};

/// Runs one of this program's test cases in a new process, with these variables added to the
/// environment, for what Clutch reads only once. Such a case is tagged "[.child]".
Outcome run_child(const std::string& test_name,
                  const std::map<std::string, std::string>& variables = {});
/// Checks that it passes there, and shows what it printed if not.
void check_child(const std::string& test_name,
                 const std::map<std::string, std::string>& variables = {});

}  // namespace clutch::test
