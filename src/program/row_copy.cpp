#include "program/row_copy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "base/align.h"
#include "base/error.h"

namespace clutch {
namespace {

constexpr std::uint64_t widest_row = 128;
/// The driver takes some tens of microseconds for this many, which is worth a build.
constexpr std::uint64_t fewest_rows = 1 << 18;
constexpr std::uint64_t widest_element = 16;
constexpr std::uint32_t group_size = 256;
constexpr std::uint32_t groups_per_unit = 32;

/// A group has a work-item for each element of a row in x, and takes several rows in y.
constexpr const char* source = R"(
  #define COPY_ROWS(size, T)                                                                  \
    kernel void clutch_copy_rows_##size(global T* restrict to, global const T* restrict from, \
                                        ulong to_pitch, ulong from_pitch, ulong rows) {       \
      const ulong x = get_local_id(0);                                                        \
      const ulong step = get_num_groups(0) * get_local_size(1);                               \
      ulong y = get_group_id(0) * get_local_size(1) + get_local_id(1);                        \
      for (; y + step < rows; y += 2 * step) {                                                \
        const T first = from[y * from_pitch + x];                                             \
        const T second = from[(y + step) * from_pitch + x];                                   \
        to[y * to_pitch + x] = first;                                                         \
        to[(y + step) * to_pitch + x] = second;                                               \
      }                                                                                       \
      if (y < rows) to[y * to_pitch + x] = from[y * from_pitch + x];                          \
    }
  COPY_ROWS(1, uchar) COPY_ROWS(2, ushort) COPY_ROWS(4, uint) COPY_ROWS(8, uint2)
  COPY_ROWS(16, uint4))";

Ref<DeviceCode> build_for(Device& device) {
  // The fast variant would count on the pointers' alignment.
  Compilation compiled = compile(
      {.target = device.properties().target, .variant = Variant::general, .source = source});
  require(compiled.binary != nullptr, CL_BUILD_PROGRAM_FAILURE, "{}", compiled.log);
  return make_ref<DeviceCode>(device, compiled.binary, compiled.log);
}

/// Null if it cannot be had. A device's kernels are built once, and stay for the process's life.
const KernelCode* kernel_for(Device& device, std::uint32_t element_size) {
  static auto& mutex = *new std::mutex;
  static auto& programs = *new std::map<const Device*, Ref<DeviceCode>>;
  try {
    const std::lock_guard lock(mutex);
    const auto [program, is_new] = programs.try_emplace(&device);
    if (is_new) program->second = build_for(device);
    if (!program->second) return nullptr;
    const auto index = program->second->find(format("clutch_copy_rows_{}", element_size));
    return index ? &program->second->kernel(*index) : nullptr;
  } catch (const Error&) {
    report_exception("building the kernels that copy rows");
    return nullptr;
  }
}

}  // namespace

std::optional<RowCopy> RowCopy::if_quicker(const Transfer& transfer) {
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
  const KernelCode* code = kernel_for(*device, element_size);
  if (!code) return std::nullopt;
  return RowCopy(transfer, *code, element_size);
}

void RowCopy::issue(StreamHandle stream) const {
  Device& device = *transfer_.device();
  const KernelInfo& kernel = *code_->info;
  const Layout& to = transfer_.destination.layout;
  const Layout& from = transfer_.source.layout;
  const std::uint64_t rows = transfer_.extent.rows;
  const auto across = static_cast<std::uint32_t>(transfer_.extent.width / element_size_);
  const std::uint32_t down = group_size / across;
  const std::uint32_t groups = std::min<std::uint64_t>(
      divide_up(rows, down), std::uint64_t{device.properties().compute_units} * groups_per_unit);

  std::vector<std::byte> parameters(kernel.hidden_offset + sizeof(HiddenArguments));
  const HiddenArguments hidden{.global_size = {std::uint64_t{groups} * across, down, 1},
                               .enqueued_local_size = {across, down, 1},
                               .work_dim = 2};
  std::memcpy(&parameters[kernel.hidden_offset], &hidden, sizeof hidden);
  for (std::uint64_t z = 0; z < transfer_.extent.slices; ++z) {
    const std::array arguments{to.row(0, z), from.row(0, z), to.row_pitch / element_size_,
                               from.row_pitch / element_size_, rows};
    for (std::size_t index = 0; const std::uint64_t value : arguments) {
      std::memcpy(&parameters[kernel.arguments[index++].offset], &value, sizeof value);
    }
    device.driver().launch(
        stream, {code_->function.handle, {groups, 1, 1}, {across, down, 1}, 0, parameters});
  }
}

}  // namespace clutch
