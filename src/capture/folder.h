#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace clutch::capture {

/// The files of a capture. Any number of threads and processes may use one at once: a file appears
/// whole, or not at all. Failures are exceptions that name the file and the cause.
class Folder {
 public:
  enum class Part { contents, programs, launches, left_out };

  /// Creates a capture at `path`, or opens the one that is already there.
  static Folder create(const std::filesystem::path& path);
  /// Opens a capture. Throws unless `path` is a capture in the format of this release.
  explicit Folder(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path path_of(Part part, std::string_view name) const;

  bool has(Part part, std::string_view name) const;
  /// Returns the names of a part's files, sorted.
  std::vector<std::string> list(Part part) const;
  /// A file of Part::contents is checked against its name, which is its hash.
  std::string read(Part part, std::string_view name) const;
  void write(Part part, std::string_view name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

/// These throw an exception that names the file.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace clutch::capture
