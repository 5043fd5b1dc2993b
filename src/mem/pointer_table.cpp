#include "mem/pointer_table.h"

#include <iterator>
#include <utility>

#include "mem/buffer.h"

namespace clutch {

void PointerTable::keep(Buffer& buffer) {
  const ByteRange bytes = buffer.allocation()->bytes();
  insert(bytes.begin, {bytes.end, &buffer, buffer.weak()});
  buffer.retain_for_application();
}

bool PointerTable::take(Buffer& buffer) {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(buffer.allocation()->bytes().begin);
  if (entry == entries_.end() || entry->second.buffer != &buffer) return false;
  entry->second.buffer = nullptr;
  return buffer.release_for_application();
}

void PointerTable::publish(Buffer& buffer, std::uint64_t address) {
  insert(address, {address + buffer.size(), &buffer});
}

void PointerTable::withdraw(std::uint64_t address) noexcept {
  // A later buffer over the same application memory may own the entry now, and the entry must then
  // stay. `successor` is declared before the lock, as it may become that buffer's last owner.
  Ref<Buffer> successor;
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(address);
  if (entry == entries_.end() || !entry->second.buffer) return;
  successor = Ref<Buffer>::if_alive(*entry->second.buffer);
  if (!successor) entries_.erase(entry);
}

void PointerTable::insert(std::uint64_t address, Entry entry) {
  const std::lock_guard lock(mutex_);
  used_ = true;
  // Remove the entries that overlap the new one. Each is either a freed allocation, or an earlier
  // buffer over the same application memory.
  const std::uint64_t end = entry.end;
  const auto added = entries_.insert_or_assign(address, std::move(entry)).first;
  for (auto next = std::next(added); next != entries_.end() && next->first < end;) {
    next = entries_.erase(next);
  }
  if (added != entries_.begin() && std::prev(added)->second.end > address) {
    entries_.erase(std::prev(added));
  }
}

const PointerTable::Entry* PointerTable::entry_at(std::uint64_t address) const {
  const auto next = entries_.upper_bound(address);
  if (next == entries_.begin()) return nullptr;
  const Entry& entry = std::prev(next)->second;
  return address < entry.end ? &entry : nullptr;
}

Ref<Buffer> PointerTable::find(std::uint64_t address) const {
  if (!used_.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock(mutex_);
  const Entry* entry = entry_at(address);
  return entry && entry->buffer ? Ref<Buffer>::if_alive(*entry->buffer) : nullptr;
}

Ref<Buffer> PointerTable::find_for_kernel(std::uint64_t address) const {
  if (Ref<Buffer> buffer = find(address)) return buffer;
  return was_freed(address) ? nullptr : find(address - 1);
}

bool PointerTable::is_held(std::uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const Entry* entry = entry_at(address);
  return entry && entry->kept.peek();
}

bool PointerTable::was_freed(std::uint64_t address) const {
  if (!used_.load(std::memory_order_relaxed)) return false;
  const std::lock_guard lock(mutex_);
  const Entry* entry = entry_at(address);
  return entry && !entry->buffer;
}

}  // namespace clutch
