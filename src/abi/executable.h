#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "abi/launch_block.h"
#include "abi/printf_buffer.h"
#include "abi/target.h"

namespace clutch {

struct ArgumentInfo {
  enum class Kind : std::uint8_t {
    value,
    global_pointer,
    constant_pointer,
    local_pointer,
    image,
    sampler,
  };

  bool is_image_or_sampler() const { return kind == Kind::image || kind == Kind::sampler; }

  Kind kind = Kind::value;
  /// The argument's offset in the parameter block.
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  /// False if the kernel provably never writes through this pointer.
  bool written = true;
  /// False if the kernel provably does nothing with this pointer or image.
  bool used = true;
  /// Whether the argument is an integer whose value, if known, could simplify the code.
  bool foldable = false;
  /// Set for a 64-bit value in an application's PTX, which need not say whether it is a pointer.
  bool may_be_pointer = false;
  /// For an image: its cl_mem_object_type, whether its qualifier lets the kernel read it, and
  /// whether the code takes the texture that its Specialization offered.
  std::uint32_t image_type = 0;
  bool read = true;
  bool textured = false;

  /// The fields below are for clGetKernelArgInfo.
  std::string name;
  std::string type_name;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
};

/// Whether a kernel may require sub-groups of `size` where a warp or a wave has `simd_width` lanes.
constexpr bool has_sub_group_size(std::uint32_t simd_width, std::uint32_t size) {
  return size == simd_width || (std::has_single_bit(size) && size >= 8 && size < simd_width);
}

struct KernelInfo {
  std::uint32_t sub_group_size(std::uint32_t simd_width) const {
    return required_sub_group_size != 0 ? required_sub_group_size : simd_width;
  }

  /// The offset of HiddenArguments, which ends the parameter block that a launch passes.
  std::uint32_t hidden_offset() const {
    return arguments_in_memory ? sizeof(std::uint64_t) : arguments_size;
  }

  std::string name;
  /// The kernel's name in the native code.
  std::string symbol;
  /// The answer to CL_KERNEL_ATTRIBUTES.
  std::string attributes;
  std::vector<ArgumentInfo> arguments;
  /// The bytes that the arguments take, rounded up to the alignment of HiddenArguments.
  std::uint32_t arguments_size = 0;
  /// Whether the code finds its arguments in the device's memory.
  bool arguments_in_memory = false;
  /// `reqd_work_group_size`, or zeros.
  std::array<std::uint32_t, 3> required_local_size{};
  /// SPIR-V's SubgroupsPerWorkgroup, or zero.
  std::uint32_t required_sub_groups = 0;
  /// `intel_reqd_sub_group_size` or SPIR-V's SubgroupSize, or zero.
  std::uint32_t required_sub_group_size = 0;
  /// Bytes of the kernel's own `__local` variables that the native code allocates itself.
  std::uint32_t static_local_size = 0;
  /// Bytes at the start of dynamic local memory that hold the rest of those variables. `__local`
  /// arguments come after them.
  std::uint32_t reserved_local_size = 0;
  /// Whether the language version or a build option forbids partial groups.
  bool uniform_groups = true;
  /// Whether a group that is too large for the kernel's registers gets a build that uses fewer.
  /// SYCL's libraries choose their groups by the device's limit, and never ask for the kernel's.
  bool takes_any_group = false;
  /// Whether any of the kernel's code can tell how its range is cut into groups.
  bool sees_groups = true;
  /// Whether the kernel gives the same results with any local size, even one that differs from the
  /// application's. Such a kernel does not see its groups, and has no atomic, volatile access or
  /// `printf`.
  bool reshapable = false;
  /// Whether Action::specialize accepts the kernel.
  bool specializable = false;
  /// False if the kernel prints or has assembly, and so can have no Interleaving.
  bool interleavable = false;
  /// Only a specialised build may have more than one group here.
  Interleaving interleaving;
  /// Along this many of the first axes, a work-item beyond the range ends at once. A launch may
  /// therefore round those axes up to whole groups.
  std::uint32_t guarded_axes = 0;
  /// Set for an application's PTX, whose range cannot be split into several launches. Such code
  /// also limits the global offset.
  bool needs_one_launch = false;
  std::uint64_t max_global_offset = UINT64_MAX;
  /// Whether its code first waits for the end of the kernel before it on the stream, so that its
  /// launch need not.
  bool may_start_early = false;
  bool prints = false;
  /// Whether the kernel calls a recursive function, so that its need for stack is unknown.
  bool recurses = false;
  /// Whether any of the kernel's arguments is an image.
  bool takes_images = false;
  /// Whether the kernel's arithmetic may give different bits in a build for particular images.
  bool specializing_changes_bits = false;
  /// `may_filter`: the kernel reads with a sampler at `float` coordinates. `has_linear_sampler`:
  /// the program declares a linear sampler of its own for such reads.
  bool may_filter = false;
  bool has_linear_sampler = false;
};

/// Native code and what the runtime must know to launch it.
struct Executable {
  /// Whether a driver can load the code without compiling it further.
  bool is_machine_code() const { return code.starts_with("\177ELF"); }

  Target target;
  /// The compiler may answer a request for the fast variant with the general one. It does so for
  /// the CPU, and for programs with global variables, which two modules could not share.
  Variant variant = Variant::fast;
  /// The build id of the compiler that made the code. No other release uses this Executable.
  std::string build_id;
  /// PTX text or a cubin, an AMD code object, or a shared object for the CPU.
  std::string code;
  /// The bitcode that Action::specialize starts from. Every compiler choice that could change a
  /// result has already been made in it.
  std::string settled;
  /// For the GPU driver's own compiler: a limit on registers, or 0; and its optimisation level.
  std::uint32_t max_registers = 0;
  std::uint32_t optimization_level = 4;
  /// Whether the build log should show the GPU driver's report on each kernel.
  bool verbose = false;

  std::vector<KernelInfo> kernels;
  std::vector<PrintfCall> printf_calls;
  std::vector<std::string> printf_strings;
  /// Bytes of program-scope variables in the global address space.
  std::uint64_t global_variable_size = 0;
};

}  // namespace clutch
