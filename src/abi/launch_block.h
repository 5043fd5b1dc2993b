#pragma once

#include <array>
#include <cstdint>

/// How a kernel gets its arguments: as one parameter block, laid out alike on every target and in
/// every variant. The kernel's own arguments stand at the offsets in its KernelInfo, and
/// HiddenArguments follows them.
///
/// A global or constant pointer is a 64-bit address. A `__local` pointer is a 32-bit offset into
/// the launch's dynamic local memory. Images and samplers are as image_descriptor.h says. Anything
/// else is its bytes.
///
/// Arguments that are too large for a GPU's launch go in its memory, at the same offsets. The block
/// then holds their 64-bit address, and HiddenArguments follows that.
namespace clutch {

/// Dynamic local memory, and each `__local` argument in it, is aligned for a `long16`.
constexpr std::uint32_t local_alignment = 128;

/// The largest parameter block that every GPU driver takes.
constexpr std::uint32_t max_parameter_block = 4096;
/// The largest that NVIDIA's driver takes from sm_70 and PTX 8.1 on. Every device reports this as
/// CL_DEVICE_MAX_PARAMETER_SIZE.
constexpr std::uint32_t max_large_parameter_block = 32764;
/// The most bytes that a kernel's arguments may take here. It leaves room for the reported size as
/// applications count it, with no padding and with 8 bytes for an image.
constexpr std::uint32_t max_arguments_size = 4 * max_large_parameter_block;

/// What the GPU drivers' launches cannot say. The runtime fills all of it for every launch.
///
/// A range is run as several launches when it exceeds the device's grid, or ends in partial groups.
/// A launch's own block size is then get_local_size, its own group index plus `group_base` is
/// get_group_id, and get_global_id is
/// `global_offset + get_group_id * enqueued_local_size + get_local_id`.
/// Unused dimensions have offset 0 and size 1.
struct HiddenArguments {
  std::array<std::uint64_t, 3> global_offset;
  std::array<std::uint64_t, 3> global_size;
  std::array<std::uint64_t, 3> group_base;
  /// The address of a PrintfHeader if the kernel prints.
  std::uint64_t printf_buffer;
  std::array<std::uint32_t, 3> enqueued_local_size;
  std::uint32_t work_dim;
  /// Set only for code with an Interleaving: the range's number of groups along its axis, and the
  /// bytes of dynamic local memory from one of those groups to the next.
  std::uint32_t interleaved_groups;
  std::uint32_t local_stride;
};

/// Each group of a launch runs this many neighbouring groups of the range at once. The launch has
/// that many times fewer groups along the axis, rounded up, and that many times the local memory.
struct Interleaving {
  std::uint32_t groups = 1;
  std::uint32_t axis = 0;

  bool operator==(const Interleaving&) const = default;
};

/// What native code may assume about its launches.
enum class Variant : std::uint8_t {
  /// One launch covers the range, with no offset or partial group, and each dimension has at most
  /// `max_fast_global_size` items, even when rounded up to whole groups. Pointer arguments are
  /// aligned to `fast_pointer_alignment`.
  fast,
  general,
};

constexpr std::uint64_t max_fast_global_size = 0x7FFF'FFFF;

/// It lets neighbouring loads become one vector load. Every buffer and sub-buffer has it.
constexpr std::uint32_t fast_pointer_alignment = 16;

}  // namespace clutch
