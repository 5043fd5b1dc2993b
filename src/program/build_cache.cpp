#include "program/build_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/log.h"

namespace clutch {
namespace {

/// Entries are spread over subfolders by the first digit of their key. Each subfolder has its share
/// of the size limit, so making room reads only a part of the cache.
constexpr std::string_view shard_digits = "0123456789abcdef";
/// An entry is the content_hash() of the rest, and then an encoded CompileResult.
constexpr std::size_t hash_length = 32;
/// An entry's time of modification stands for its last use. Setting that time writes to the disk,
/// so a use that comes this soon after the last one is not noted.
constexpr std::time_t recent_seconds = 60;

struct RegularFile {
  Descriptor descriptor;
  struct stat status;
};

std::optional<RegularFile> open_regular(const std::string& path) {
  // Without O_NONBLOCK, opening a FIFO would block.
  Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!descriptor || fstat(descriptor.number(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return RegularFile{std::move(descriptor), status};
}

bool is_unchanged(const IncludedFile& included) {
  struct stat status{};
  if (stat(included.path.c_str(), &status) != 0) return included.hash.empty();
  if (S_ISDIR(status.st_mode)) return included.hash == IncludedFile::folder;
  // A pipe or a device may give other bytes at each reading, so it never counts as unchanged.
  const std::optional<RegularFile> file =
      S_ISREG(status.st_mode) ? open_regular(included.path) : std::nullopt;
  return file && included.hash == content_hash(file->descriptor.read_to_end());
}

void make_private_folders(const std::filesystem::path& folder) {
  if (folder.empty() || std::filesystem::exists(folder)) return;
  make_private_folders(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail_with_errno("mkdir");
}

void write_atomically(const std::string& path, std::string_view bytes) {
  std::string temporary = path + ".XXXXXX";
  const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) fail_with_errno("creating an entry");
  try {
    file.write(bytes);
    if (std::rename(temporary.c_str(), path.c_str()) != 0) fail_with_errno("rename");
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

struct StoredFile {
  std::pair<std::int64_t, std::int64_t> last_used;
  std::uint64_t size;
  std::string path;
};

/// Lists the entries, and the partial ones that killed processes left. It skips any other files,
/// which CLUTCH_CACHE_DIR may also hold.
std::vector<StoredFile> list_entries(const std::string& shard) {
  std::vector<StoredFile> files;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(shard.c_str()), closedir);
  if (!folder) return files;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    const std::size_t digits = std::min(name.find_first_not_of(shard_digits), name.size());
    struct stat status{};
    if (digits != hash_length || fstatat(dirfd(folder.get()), entry->d_name, &status, 0) != 0) {
      continue;
    }
    files.push_back({.last_used = {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                     .size = static_cast<std::uint64_t>(status.st_size),
                     .path = format("{}/{}", shard, name)});
  }
  return files;
}

/// Trimming examines every entry of a subfolder, which is thousands in a full cache. So it follows
/// only some stores, drawn by the hash in the entry's name: on average, one each time that the
/// subfolder has grown by a small share of its limit.
bool is_followed_by_trim(const std::string& name, std::uint64_t size, std::uint64_t limit) {
  constexpr std::uint64_t shares = 256;
  const std::uint64_t draw = std::stoull(name.substr(hash_length / 2), nullptr, 16);
  return draw % (limit / shares + 1) < size;
}

void trim(const std::string& shard, std::uint64_t limit) {
  std::vector<StoredFile> files = list_entries(shard);
  std::ranges::sort(files, std::greater(), &StoredFile::last_used);
  std::uint64_t total = 0;
  for (const StoredFile& file : files) {
    total += file.size;
    if (total > limit) unlink(file.path.c_str());
  }
}

}  // namespace

std::optional<CompileResult> BuildCache::find(const std::string& key) const try {
  if (folder_.empty()) return std::nullopt;
  const std::optional<RegularFile> file = open_regular(shard_of(key) + "/" + key);
  if (!file) return std::nullopt;
  require(file->status.st_uid == geteuid(), CL_INVALID_BINARY, "it belongs to another user");

  const std::string bytes = file->descriptor.read_up_to(file->status.st_size);
  const std::string_view body = std::string_view(bytes).substr(std::min(hash_length, bytes.size()));
  require(bytes.starts_with(content_hash(body)), CL_INVALID_BINARY, "it is damaged");
  CompileResult result = decode_compile_result(body);
  if (!std::ranges::all_of(result.included_files, is_unchanged)) return std::nullopt;
  if (std::abs(std::time(nullptr) - file->status.st_mtime) > recent_seconds) {
    futimens(file->descriptor.number(), nullptr);
  }
  return result;
} catch (const std::runtime_error& error) {
  log(LogLevel::info, "cache entry {} is not used: {}", key, error.what());
  return std::nullopt;
}

void BuildCache::store(const std::string& key, const CompileResult& result) const {
  const std::string body = encode(result);
  write_entry(key, content_hash(body) + body);
}

std::optional<std::string> BuildCache::store_source(std::string_view text) const {
  const std::string name = content_hash(text) + ".cl";
  if (!write_entry(name, text)) return std::nullopt;
  return std::filesystem::absolute(shard_of(name) + "/" + name);
}

bool BuildCache::write_entry(const std::string& name, std::string_view bytes) const try {
  const std::uint64_t shard_limit = size_limit_ / shard_digits.size();
  if (folder_.empty() || bytes.size() > shard_limit) return false;
  const std::string shard = shard_of(name);
  make_private_folders(shard);
  write_atomically(shard + "/" + name, bytes);
  if (is_followed_by_trim(name, bytes.size(), shard_limit)) trim(shard, shard_limit);
  return true;
} catch (const std::runtime_error& error) {
  log(LogLevel::info, "the build is not cached in {}: {}", folder_, error.what());
  return false;
}

bool BuildCache::remove(const std::string& key) const {
  return !folder_.empty() && unlink((shard_of(key) + "/" + key).c_str()) == 0;
}

BuildCache::Usage BuildCache::usage() const {
  Usage usage;
  for (const char digit : folder_.empty() ? "" : shard_digits) {
    for (const StoredFile& file : list_entries(shard_of({digit}))) {
      usage.entries += 1;
      usage.bytes += file.size;
    }
  }
  return usage;
}

void BuildCache::clear() const {
  for (const char digit : folder_.empty() ? "" : shard_digits) {
    for (const StoredFile& file : list_entries(shard_of({digit}))) unlink(file.path.c_str());
  }
}

std::string BuildCache::shard_of(const std::string& key) const {
  return format("{}/{}", folder_, key.front());
}

}  // namespace clutch
