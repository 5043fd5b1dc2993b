#include "queue/fill.h"

#include <algorithm>
#include <cstring>

#include "base/align.h"

namespace clutch {
namespace {

constexpr std::uint64_t largest_seed = 64 * kibibyte;
/// Every pattern's size divides it.
constexpr std::uint64_t repeated_row = 128;

/// The shortest pattern that gives the same bytes.
std::span<const std::byte> shortened(std::span<const std::byte> pattern) {
  while (pattern.size() > 1 &&
         std::ranges::equal(pattern.first(pattern.size() / 2), pattern.last(pattern.size() / 2))) {
    pattern = pattern.first(pattern.size() / 2);
  }
  return pattern;
}

}  // namespace

Fill::Fill(Device& device, Buffer& buffer, ByteRange range, std::span<const std::byte> pattern)
    : driver_(device.driver()), addresses_(range.shifted(buffer.address_on(device))) {
  accesses.push_back({buffer, range.shifted(buffer.window().begin), &device, false, true});
  pattern = shortened(pattern);
  if (pattern.size() <= sizeof value_) {
    value_size_ = pattern.size();
    std::memcpy(&value_, pattern.data(), pattern.size());
    return;
  }
  seed_size_ = std::min(range.size(), largest_seed);
  seed_ = buffer.storage().memory().allocate_pinned(device, seed_size_);
  for (std::uint64_t offset = 0; offset < seed_size_; offset += pattern.size()) {
    std::ranges::copy(pattern, seed_.data() + offset);
  }
  repeat_ = RowCopy::if_quicker({{&device, {addresses_.begin + seed_size_, repeated_row}},
                                 {&device, {addresses_.begin}},
                                 {repeated_row, (range.size() - seed_size_) / repeated_row}});
}

void Fill::issue(StreamHandle stream) {
  const std::uint64_t start = addresses_.begin;
  const std::uint64_t size = addresses_.size();
  if (!seed_) return driver_.set(stream, start, value_, value_size_, size / value_size_);

  driver_.copy(stream, CopyDirection::to_device, start, seed_.address(), seed_size_);
  if (repeat_) repeat_->issue(stream);
  for (std::uint64_t filled = repeat_ ? align_down(size, repeated_row) : seed_size_; filled < size;
       filled *= 2) {
    driver_.copy(stream, CopyDirection::within_device, start + filled, start,
                 std::min(filled, size - filled));
  }
}

}  // namespace clutch
