#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "capture/folder.h"

namespace clutch::capture {

/// A capture's counters: a hash table in a file, which every process maps. Processes therefore
/// count together with no lock, and one that is killed loses nothing. Any thread may use it.
class Tally {
 public:
  using Counter = std::atomic<std::uint64_t>;
  /// A key is never zero, which marks an empty slot.
  using Key = std::uint64_t;

  static constexpr std::uint64_t file_size = std::uint64_t{512} << 10;

  static Key key_of(std::string_view identity);
  /// A saved launch is named after the key that counts it.
  static std::string name_of(Key launch);
  /// The inverse of name_of(). Throws if the name is not a key's.
  static Key key_named(std::string_view name);
  /// The key that counts the unsaved launches that a saved launch represents.
  static Key similar_to(Key launch) { return launch ^ 1; }

  enum class Use { reading, counting };
  Tally(const Folder& folder, Use use);
  ~Tally();
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;

  /// Returns zero for a key that has no counter.
  std::uint64_t value(Key key) const;
  /// Adds the counter if there is none. Throws if the table is full.
  Counter& operator[](Key key);

 private:
  struct Slot {
    std::atomic<Key> key;
    Counter counter;
  };

  Slot& slot(Key key, std::size_t attempt) const { return slots_[(key + attempt) % slots_.size()]; }

  std::span<Slot> slots_;
};

}  // namespace clutch::capture
