#include "queue/ops/fill.h"

#include <algorithm>
#include <cstring>

#include "base/align.h"

namespace clutch {
namespace {

constexpr std::uint64_t largest_seed = 64 * kibibyte;
/// Doubling the seed to this size takes tens of microseconds, which makes a kernel worth building.
constexpr std::uint64_t smallest_for_kernel = 32 * mebibyte;
constexpr std::uint64_t quad_size = 16;
constexpr std::uint32_t group_size = 256;
constexpr std::uint32_t quads_per_item = 8;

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
  for (std::size_t index = 0; index < repeated_.size(); ++index) {
    repeated_[index] = pattern[index % pattern.size()];
  }
  // A buffer over the application's own memory can begin at any address.
  if (pattern.size() <= sizeof(std::uint32_t) && addresses_.begin % pattern.size() == 0) {
    value_size_ = pattern.size();
    return;
  }
  if (addresses_.size() >= smallest_for_kernel && device.properties().is_gpu()) {
    kernel_ = box.buffer.context().part<BuiltinKernels>().find(device, "clutch_fill");
    if (kernel_) return;
  }
  seed_size_ = std::min(addresses_.size(), largest_seed);
  seed_ = box.buffer.storage().memory().try_to_pin(device, seed_size_);
  if (seed_) {
    repeat_on_host(seed_.data(), seed_size_);
  } else {
    seed_size_ = pattern.size();
  }
}

std::unique_ptr<Operation> Fill::again() const {
  Device& device = *box_.device();
  Buffer& buffer = *accesses.front().buffer;
  const BufferBox box{buffer, box_.source.layout.shifted(-buffer.address_on(device))};
  return std::make_unique<Fill>(device, box, box_.extent, repeated_);
}

void Fill::repeat_on_host(std::byte* to, std::uint64_t size) const {
  for (std::uint64_t offset = 0; offset < size; offset += repeated_.size()) {
    std::memcpy(to + offset, repeated_.data(), std::min(repeated_.size(), size - offset));
  }
}

void Fill::locate(const Situation& situation) {
  Access& write = accesses.front();
  if (!write.reads && write.is_with_host()) write.location = on_host;
  redirect_to_host(write, situation);
}

Route Fill::route(const Situation& /*situation*/) {
  const Access& write = accesses.front();
  is_brief = write.location == on_host && write.range.size() <= largest_seed;
  return write.location == on_host ? Route::host : Route::stream;
}

void Fill::run_on_host() {
  const Access& access = accesses.front();
  repeat_on_host(access.buffer->storage().host_copy() + access.range.begin, access.range.size());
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
  if (kernel_) return fill_by_kernel(stream, *kernel_);
  if (value_size_ != 0) {
    std::uint32_t value = 0;
    std::memcpy(&value, repeated_.data(), value_size_);
    return driver_.set(stream, start, value, value_size_, size / value_size_);
  }
  if (seed_) {
    driver_.copy(stream, CopyDirection::to_device, start, seed_.address(), seed_size_);
  } else {
    for (std::uint64_t at = 0; at < seed_size_; ++at) {
      driver_.set(stream, start + at, std::to_integer<std::uint32_t>(repeated_[at]), 1, 1);
    }
  }
  for (std::uint64_t filled = seed_size_; filled < size; filled *= 2) {
    driver_.copy(stream, CopyDirection::within_device, start + filled, start,
                 std::min(filled, size - filled));
  }
}

void Fill::fill_by_kernel(StreamHandle stream, const BuiltinKernel& kernel) const {
  const std::uint64_t first_quad = align_up(addresses_.begin, quad_size);
  const std::uint64_t quads = (addresses_.end - first_quad) / quad_size;
  const auto head = static_cast<std::uint32_t>(first_quad - addresses_.begin);
  const auto tail = static_cast<std::uint32_t>(addresses_.end % quad_size);
  Repeated pattern;
  std::ranges::rotate_copy(repeated_, repeated_.begin() + head, pattern.begin());
  const auto groups =
      static_cast<std::uint32_t>(divide_up(quads, std::uint64_t{group_size} * quads_per_item));
  kernel.launch(stream, groups, {group_size, 1},
                {BuiltinKernel::argument(first_quad), BuiltinKernel::argument(quads),
                 BuiltinKernel::argument(head), BuiltinKernel::argument(tail),
                 BuiltinKernel::argument(quads_per_item), BuiltinKernel::argument(pattern)});
}

}  // namespace clutch
