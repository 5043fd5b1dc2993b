#include "queue/ops/small_read.h"

namespace clutch {
namespace {

/// One work-group copies a byte with each of its work-items.
constexpr std::uint64_t most_bytes = 256;

}  // namespace

std::optional<SmallRead> SmallRead::if_quicker(Context& context, const Transfer& transfer) {
  Device* device = transfer.source.location;
  const std::uint64_t size = transfer.extent.width;
  if (device == on_host || transfer.destination.location != on_host || size > most_bytes ||
      size != transfer.extent.bytes()) {
    return std::nullopt;
  }
  const std::optional<BuiltinKernel> kernel =
      context.part<BuiltinKernels>().find(*device, "clutch_copy_rows_1");
  // Memory that the application has pinned may have another address on the device.
  if (!kernel || !device->driver().can_use_memory(transfer.destination.layout.start, size)) {
    return std::nullopt;
  }
  return SmallRead(*kernel);
}

void SmallRead::issue(StreamHandle stream, const Transfer& transfer) const {
  transfer.count(*transfer.device());
  const auto word = BuiltinKernel::argument<std::uint64_t>;
  const std::uint64_t size = transfer.extent.width;
  kernel_.launch(stream, 1, {static_cast<std::uint32_t>(size), 1},
                 {word(transfer.destination.layout.start), word(transfer.source.layout.start),
                  word(size), word(size), word(1)},
                 /*may_start_early=*/true);
}

}  // namespace clutch
