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
  /// Holds the application's reference to an allocation's buffer, and so to its context, until it
  /// is taken.
  void keep(Buffer& buffer);
  /// Returns false unless the buffer was kept, and has not been taken. The caller holds it too.
  bool take(Buffer& buffer);

  /// Lists one device's copy of an ordinary buffer, which must withdraw it before it is gone.
  void publish(Buffer& buffer, std::uint64_t address);
  void withdraw(std::uint64_t address) noexcept;

  /// The buffer that holds the address, or null.
  Ref<Buffer> find(std::uint64_t address) const;
  /// The same for a kernel's pointer, which may stand just past the end.
  Ref<Buffer> find_for_kernel(std::uint64_t address) const;
  /// Whether an allocation held the address until it was taken, and none has since.
  bool was_freed(std::uint64_t address) const;
  /// Whether the buffer that held the address still lives, if only for the sake of a command.
  bool is_held(std::uint64_t address) const;

 private:
  struct Entry {
    std::uint64_t end;
    /// Null once it has been taken.
    Buffer* buffer;
    WeakRef<Buffer> kept;
  };

  void insert(std::uint64_t address, Entry entry);
  const Entry* entry_at(std::uint64_t address) const;

  mutable std::mutex mutex_;
  std::map<std::uint64_t, Entry> entries_;
  /// Spares the lock in a context that uses no pointers.
  std::atomic<bool> used_ = false;
};

}  // namespace clutch
