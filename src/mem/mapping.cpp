#include "mem/mapping.h"

#include <algorithm>

#include "base/error.h"

namespace clutch {

void MappingTable::add(std::shared_ptr<const Mapping> mapping) {
  const Box box = mapping->box;
  const ByteRange range = box.span();
  const bool uploads = mapping->uploads();
  const void* pointer = mapping->pointer();
  Table entry{{pointer, std::move(mapping)}};
  const std::lock_guard lock(mutex_);
  if (uploads) {
    require(!is_mapped_for_writing(box), CL_INVALID_OPERATION,
            "some of bytes {}..{} are already mapped for writing", range.begin, range.end);
    if (box.has_gaps()) {
      ++written_with_gaps_;
    } else {
      written_.emplace(range.end, range.begin);
    }
  }
  by_pointer_.merge(entry);
}

bool MappingTable::is_mapped_for_writing(const Box& box) const {
  if (box.has_gaps() || written_with_gaps_ > 0) {
    return std::ranges::any_of(by_pointer_, [&](const auto& entry) {
      return entry.second->uploads() && entry.second->box.overlaps(box);
    });
  }
  const auto next = written_.upper_bound(box.span().begin);
  return next != written_.end() && next->second < box.span().end;
}

MappingTable::Table::iterator MappingTable::erase(Table::iterator entry) {
  const Mapping& mapping = *entry->second;
  if (mapping.uploads() && mapping.box.has_gaps()) {
    --written_with_gaps_;
  } else if (mapping.uploads()) {
    written_.erase(mapping.box.span().end);
  }
  return by_pointer_.erase(entry);
}

std::shared_ptr<const Mapping> MappingTable::take(const Buffer& buffer, const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = by_pointer_.equal_range(pointer);
  auto chosen = last;
  // Maps that share a pointer cannot be told apart, so the newest goes first.
  for (auto entry = first; entry != last; ++entry) {
    if (entry->second->buffer == &buffer) chosen = entry;
  }
  require(chosen != last, CL_INVALID_VALUE, "{} is not a live map of this buffer", pointer);
  std::shared_ptr<const Mapping> mapping = chosen->second;
  erase(chosen);
  return mapping;
}

void MappingTable::remove(const Mapping& mapping) noexcept {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = by_pointer_.equal_range(mapping.pointer());
  const auto entry =
      std::find_if(first, last, [&](auto& it) { return it.second.get() == &mapping; });
  if (entry != last) erase(entry);
}

void MappingTable::remove_all(const Buffer& buffer) noexcept {
  const std::lock_guard lock(mutex_);
  for (auto entry = by_pointer_.begin(); entry != by_pointer_.end();) {
    entry = entry->second->buffer == &buffer ? erase(entry) : std::next(entry);
  }
}

std::size_t MappingTable::count(const Buffer& buffer) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(by_pointer_, [&](auto& it) { return it.second->buffer == &buffer; });
}

}  // namespace clutch
