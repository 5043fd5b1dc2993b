#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "abi/compile_job.h"
#include "base/align.h"

namespace clutch {

/// The compiler's results on disk, one file each. Any number of threads and processes may share a
/// folder. Whatever goes wrong with the folder, the only effect is a cache miss.
///
/// Entries hold code that the process will run, so only the user's own files are trusted.
class BuildCache {
 public:
  /// An empty `folder` makes a cache that keeps nothing.
  explicit BuildCache(std::string folder, std::uint64_t size_limit = gibibyte)
      : folder_(std::move(folder)), size_limit_(size_limit) {}

  /// `key` is a content_hash(). An entry is found only if it is intact, and if every file that its
  /// build included, or looked for, is unchanged.
  std::optional<CompileResult> find(const std::string& key) const;

  /// Stores a result. Now and then, it also removes the least recently used entries that are over
  /// the size limit.
  void store(const std::string& key, const CompileResult& result) const;
  /// Stores a program's source as an entry, for other tools to read, and returns its absolute path.
  std::optional<std::string> store_source(std::string_view text) const;
  /// Returns whether there was such an entry.
  bool remove(const std::string& key) const;

  struct Usage {
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
  };
  Usage usage() const;
  /// Removes the entries, and nothing else that the folder holds.
  void clear() const;

 private:
  bool write_entry(const std::string& name, std::string_view bytes) const;
  std::string shard_of(const std::string& key) const;

  std::string folder_;
  std::uint64_t size_limit_;
};

}  // namespace clutch
