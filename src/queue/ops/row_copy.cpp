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
  return RowCopy(*kernel, element_size);
}

void RowCopy::issue(StreamHandle stream, const Transfer& transfer) const {
  const Layout& to = transfer.destination.layout;
  const Layout& from = transfer.source.layout;
  const std::uint64_t rows = transfer.extent.rows;
  const auto across = static_cast<std::uint32_t>(transfer.extent.width / element_size_);
  const std::uint32_t down = group_size / across;
  const std::uint64_t units = transfer.device()->properties().compute_units;
  const std::uint32_t groups = std::min(divide_up(rows, down), units * groups_per_unit);

  const auto word = BuiltinKernel::argument<std::uint64_t>;
  for (std::uint64_t z = 0; z < transfer.extent.slices; ++z) {
    kernel_.launch(stream, groups, {across, down},
                   {word(to.row(0, z)), word(from.row(0, z)), word(to.row_pitch / element_size_),
                    word(from.row_pitch / element_size_), word(rows)});
  }
}

}  // namespace clutch
