#include "queue/ops/row_copy.h"

#include <algorithm>
#include <bit>

#include "base/align.h"
#include "base/format.h"

namespace clutch {
namespace {

constexpr std::uint64_t widest_row = 128;
/// The driver takes tens of microseconds for this many rows, which makes a kernel worth building.
constexpr std::uint64_t fewest_rows = 1 << 18;
constexpr std::uint64_t widest_element = 16;
constexpr std::uint32_t group_size = 256;
constexpr std::uint32_t groups_per_unit = 32;

}  // namespace

std::optional<RowCopy> RowCopy::if_quicker(Context& context, const Transfer& transfer) {
  Device* device = transfer.destination.location;
  const Extent& box = transfer.extent;
  if (box.rows < fewest_rows || box.width > widest_row || device == on_host ||
      device != transfer.source.location || !device->properties().is_gpu()) {
    return std::nullopt;
  }
  std::uint64_t bits = widest_element | box.width;
  for (const Layout& end : {transfer.destination.layout, transfer.source.layout}) {
    bits |= end.start | end.row_pitch | (box.slices > 1 ? end.slice_pitch : 0);
  }
  const std::uint32_t element_size = 1U << std::countr_zero(bits);
  const std::optional<BuiltinKernel> kernel =
      context.part<BuiltinKernels>().find(*device, format("clutch_copy_rows_{}", element_size));
  if (!kernel) return std::nullopt;
  return RowCopy(*kernel, element_size, /*may_start_early=*/false);
}

std::optional<RowCopy> RowCopy::if_small_read(Context& context, const Transfer& transfer) {
  Device* device = transfer.source.location;
  const std::uint64_t size = transfer.extent.width;
  // One work-group copies a byte with each of its work-items.
  if (device == on_host || transfer.destination.location != on_host || size > group_size ||
      size != transfer.extent.bytes()) {
    return std::nullopt;
  }
  const std::optional<BuiltinKernel> kernel =
      context.part<BuiltinKernels>().find(*device, "clutch_copy_rows_1");
  // Memory that the application has pinned may have another address on the device.
  if (!kernel || !device->driver().can_use_memory(transfer.destination.layout.start, size)) {
    return std::nullopt;
  }
  return RowCopy(*kernel, 1, /*may_start_early=*/true);
}

void RowCopy::issue(StreamHandle stream, const Transfer& transfer) const {
  transfer.count(*transfer.device());
  const Layout& to = transfer.destination.layout;
  const Layout& from = transfer.source.layout;
  const std::uint64_t rows = transfer.extent.rows;
  const auto across = static_cast<std::uint32_t>(transfer.extent.width / element_size_);
  const auto down = static_cast<std::uint32_t>(std::min<std::uint64_t>(group_size / across, rows));
  const std::uint64_t units = transfer.device()->properties().compute_units;
  const std::uint32_t groups = std::min(divide_up(rows, down), units * groups_per_unit);

  const auto word = BuiltinKernel::argument<std::uint64_t>;
  for (std::uint64_t z = 0; z < transfer.extent.slices; ++z) {
    kernel_.launch(stream, groups, {across, down},
                   {word(to.row(0, z)), word(from.row(0, z)), word(to.row_pitch / element_size_),
                    word(from.row_pitch / element_size_), word(rows)},
                   may_start_early_);
  }
}

}  // namespace clutch
