#include "capture/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "abi/compile_job.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/host.h"

namespace clutch::capture {
namespace {

namespace fs = std::filesystem;

constexpr unsigned format_version = 1;
constexpr std::string_view marker_name = "format";
constexpr std::string_view marker_start = "Clutch capture, format ";

struct PartName {
  std::string_view folder;
  std::string_view extension;
};

/// In the order of Folder::Part.
constexpr std::array<PartName, 4> part_names{
    {{"contents", ""}, {"programs", ".json"}, {"launches", ".json"}, {"left-out", ".txt"}}};

const PartName& name_of(Folder::Part part) { return part_names[static_cast<std::size_t>(part)]; }

/// A hidden file is still being written, or was left unfinished by a killed process.
bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

}  // namespace

std::string read_file(const fs::path& path) try {
  // file_size() also refuses a pipe, which could block.
  const std::uint64_t size = fs::file_size(path);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_with_errno("open");
  std::string bytes;
  bytes.reserve(size);
  for (bool more = true; more;) more = file.read_some(bytes);
  return bytes;
} catch (const std::system_error& error) {
  fail(CL_INVALID_VALUE, "{} cannot be read: {}", path.string(), error.code().message());
}

void write_file(const fs::path& path, std::string_view bytes) {
  const fs::path temporary = path.parent_path() / format(".{}-{}", gettid(), host_nanoseconds());
  try {
    const Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file) fail_with_errno("open");
    file.write(bytes);
    fs::rename(temporary, path);
  } catch (const std::system_error& error) {
    unlink(temporary.c_str());
    fail(CL_INVALID_VALUE, "{} cannot be written: {}", path.string(), error.code().message());
  }
}

Folder Folder::create(const fs::path& path) try {
  fs::create_directories(path);
  const bool is_empty = std::all_of(fs::directory_iterator(path), {},
                                    [](const fs::path& entry) { return is_hidden(entry); });
  if (is_empty) write_file(path / marker_name, format("{}{}\n", marker_start, format_version));
  require(fs::exists(path / marker_name), CL_INVALID_VALUE,
          "{} holds other files, and a capture needs a folder of its own", path.string());
  Folder folder(path);
  for (const PartName& part : part_names) fs::create_directory(path / part.folder);
  return folder;
} catch (const fs::filesystem_error& error) {
  fail(CL_INVALID_VALUE, "{} cannot be made: {}", path.string(), error.code().message());
}

Folder::Folder(const fs::path& path) : path_(fs::absolute(path)) {
  require(fs::is_directory(path), CL_INVALID_VALUE, "{} is not a folder", path.string());
  const fs::path marker = path / marker_name;
  require(fs::exists(marker), CL_INVALID_VALUE, "{} is not a capture: it has no file named '{}'",
          path.string(), marker_name);
  const std::string text = read_file(marker);
  unsigned version = 0;
  if (text.starts_with(marker_start)) {
    std::from_chars(text.data() + marker_start.size(), text.data() + text.size(), version);
  }
  require(version > 0, CL_INVALID_VALUE, "{} is damaged: it names no format", marker.string());
  require(version == format_version, CL_INVALID_VALUE,
          "{} is a capture of format {}, from a newer Clutch; this release reads format {}",
          path.string(), version, format_version);
}

fs::path Folder::path_of(Part part, std::string_view name) const {
  return path_ / name_of(part).folder / format("{}{}", name, name_of(part).extension);
}

bool Folder::has(Part part, std::string_view name) const { return fs::exists(path_of(part, name)); }

std::vector<std::string> Folder::list(Part part) const {
  std::vector<std::string> names;
  const fs::path folder = path_ / name_of(part).folder;
  // Some archives drop an empty folder.
  if (!fs::exists(folder)) return names;
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    if (!is_hidden(entry) && entry.extension() == name_of(part).extension) {
      names.push_back(entry.stem());
    }
  }
  std::ranges::sort(names);
  return names;
}

std::string Folder::read(Part part, std::string_view name) const {
  std::string bytes = read_file(path_of(part, name));
  require(part != Part::contents || content_hash(bytes) == name, CL_INVALID_VALUE,
          "{} is damaged or cut short: its bytes do not match its name",
          path_of(part, name).string());
  return bytes;
}

void Folder::write(Part part, std::string_view name, std::string_view bytes) const {
  write_file(path_of(part, name), bytes);
}

}  // namespace clutch::capture
