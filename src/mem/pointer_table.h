#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

#include "base/weak_ref.h"
#include "mem/byte_range.h"

namespace clutch {

class Buffer;

/// The memory that one context's application knows by address, and the buffer behind each range.
/// An SVM or USM allocation is a buffer that has no handle, so that every command works on it as it
/// does on any other. Any thread may use it.
class PointerTable {
 public:
  /// Lists an allocation's buffer. The table holds the application's reference to the buffer, and
  /// so to its context, until take().
  void keep(Buffer& buffer);
  /// Marks a kept buffer as freed, and drops that reference. The caller must hold a reference of
  /// its own. Returns false if the buffer was never kept, or was taken already.
  bool take(Buffer& buffer);

  /// Lists one device's copy of an ordinary buffer. The buffer's destructor must withdraw the
  /// address.
  void publish(Buffer& buffer, std::uint64_t address);
  void withdraw(std::uint64_t address) noexcept;

  /// The buffer that holds the address, or null.
  Ref<Buffer> find(std::uint64_t address) const;
  /// Like find(), but also accepts an address just past a buffer's end, as a kernel's pointer may
  /// be.
  Ref<Buffer> find_for_kernel(std::uint64_t address) const;
  /// Whether the address was in an allocation that has been freed, and is in no newer one.
  bool was_freed(std::uint64_t address) const;
  /// Whether the allocation's buffer at the address is still alive, perhaps only because a command
  /// holds it.
  bool is_held(std::uint64_t address) const;

 private:
  struct Entry {
    std::uint64_t end;
    /// Null once the allocation has been freed.
    Buffer* buffer;
    WeakRef<Buffer> kept;
  };

  void insert(std::uint64_t address, Entry entry);
  const Entry* entry_at(std::uint64_t address) const;

  mutable std::mutex mutex_;
  std::map<std::uint64_t, Entry> entries_;
  /// Lets lookups skip the lock in a context that uses no pointers.
  std::atomic<bool> used_ = false;
};

}  // namespace clutch
