#include "queue/ops/fill.h"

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

Transfer onto_itself(Device& device, BufferBox box, Extent extent) {
  const Place place{&device, box.layout.shifted(box.buffer.address_on(device))};
  return Transfer{place, place, extent}.simplified();
}

}  // namespace

Fill::Fill(Device& device, BufferBox box, Extent extent, std::span<const std::byte> pattern)
    : driver_(device.driver()),
      box_(onto_itself(device, box, extent)),
      addresses_(box_.source.layout.span({box_.extent.width})) {
  accesses.push_back(box.writing(extent, device));
  pattern = shortened(pattern);
  // A buffer over the application's own memory can begin at any address.
  if (pattern.size() <= sizeof value_ && addresses_.begin % pattern.size() == 0) {
    value_size_ = pattern.size();
    std::memcpy(&value_, pattern.data(), pattern.size());
    return;
  }
  seed_size_ = std::min(addresses_.size(), largest_seed);
  seed_ = box.buffer.storage().memory().allocate_pinned(device, seed_size_);
  for (std::uint64_t offset = 0; offset < seed_size_; offset += pattern.size()) {
    std::ranges::copy(pattern, seed_.data() + offset);
  }
  repeat_ = RowCopy::if_quicker({{&device, {addresses_.begin + seed_size_, repeated_row}},
                                 {&device, {addresses_.begin}},
                                 {repeated_row, (addresses_.size() - seed_size_) / repeated_row}});
}

void Fill::issue(StreamHandle stream) {
  fill_first_row(stream);
  const auto [width, rows, slices] = box_.extent;
  const auto repeat = [&](std::uint64_t y, std::uint64_t z, Extent part) {
    Transfer copy = box_;
    copy.destination.layout.start = box_.source.layout.row(y, z);
    copy.extent = part;
    copy.issue(stream);
  };
  for (std::uint64_t y = 1; y < rows; y *= 2) repeat(y, 0, {width, std::min(y, rows - y)});
  for (std::uint64_t z = 1; z < slices; ++z) repeat(0, z, {width, rows});
}

void Fill::fill_first_row(StreamHandle stream) const {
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
