#include "mem/mapping.h"

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace clutch {
namespace {

std::pair<int, std::uint64_t> key_of(const Box& box) {
  return {std::bit_width(box.span().size()), box.layout.start};
}

}  // namespace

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
    written_.emplace(key_of(box), box);
  }
  by_pointer_.merge(entry);
}

bool MappingTable::is_mapped_for_writing(const Box& box) const {
  const ByteRange span = box.span();
  for (auto each = written_.begin(); each != written_.end();) {
    const int width = each->first.first;
    const std::uint64_t longest = UINT64_MAX >> (64 - width);
    each = written_.lower_bound({width, span.begin - std::min(span.begin, longest)});
    for (const auto last = written_.lower_bound({width, span.end}); each != last; ++each) {
      if (each->second.overlaps(box)) return true;
    }
    each = written_.lower_bound({width + 1, 0});
  }
  return false;
}

MappingTable::Table::iterator MappingTable::erase(Table::iterator entry) {
  const Mapping& mapping = *entry->second;
  if (mapping.uploads()) written_.erase(key_of(mapping.box));
  return by_pointer_.erase(entry);
}

std::shared_ptr<const Mapping> MappingTable::take(const Buffer& buffer, const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = by_pointer_.equal_range(pointer);
  auto chosen = last;
  // Maps that share a pointer cannot be told apart, so the newest is unmapped first.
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
