#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "base/object.h"
#include "mem/buffer.h"
#include "program/device_code.h"
#include "program/program.h"

namespace clutch {

/// A kernel of a built program, and the arguments set on it so far. A thread that sets an argument
/// must have the kernel to itself (see "Multiple Host Threads" in the specification), but any
/// number of threads may read or launch it.
class Kernel : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::kernel;

  /// The kernel on one device.
  struct Instance {
    Ref<DeviceCode> program;
    std::size_t index;
    /// The variant that the program's build made. Queries report this variant's limits.
    const KernelCode* code;
  };

  /// What a pointer argument is set to.
  struct Pointer {
    /// Weak, because a kernel must not keep its buffers alive. Not set for a null pointer or an
    /// address.
    WeakRef<Buffer> buffer;
    std::uint64_t local_size = 0;
    /// Set if the argument was given as an address, or is a buffer that has a fixed address.
    std::uint64_t address = 0;
    /// The address lay in the context's memory when it was set, so it must still do so at a launch.
    bool was_known = false;
  };

  /// The memory that a kernel reaches other than through its arguments (see clSetKernelExecInfo).
  /// Each extension has its own list of addresses.
  struct IndirectAccess {
    enum List : std::uint8_t { svm, usm, device_addresses, list_count };

    std::array<std::vector<std::uint64_t>, list_count> addresses;
    /// The kernel may reach any allocation of these types.
    std::set<PointerType> any_of;
  };

  /// Throws clCreateKernel's errors.
  Kernel(Program& program, std::string_view name);
  /// A clone, with the same arguments.
  Kernel(const Kernel& original);

  Program& program() const { return attachment_.program(); }
  Context& context() const { return program().context(); }
  /// The kernel's name, arguments and attributes, which are the same on every device.
  const KernelInfo& info() const { return *instances_.front().code->info; }
  bool has_argument_info() const { return instances_.front().program->has_argument_info(); }

  /// Throws CL_INVALID_ARG_INDEX.
  const ArgumentInfo& argument(std::size_t index) const;

  std::span<const Instance> instances() const { return instances_; }
  /// Null if the program has no executable for the device.
  const Instance* on(const Device& device) const {
    for (const Instance& instance : instances_) {
      if (&instance.program->device() == &device) return &instance;
    }
    return nullptr;
  }

  /// The ICD has checked the index, and that the argument has the right kind and size.
  void set_value(std::size_t index, const void* value);
  /// Sets an argument that `may_be_pointer` to a plain number.
  void set_word(std::size_t index, std::uint64_t value);
  void set_buffer(std::size_t index, Buffer* buffer);
  /// Accepts any address. The memory at the address is looked up at each launch.
  void set_address(std::size_t index, std::uint64_t address);
  void set_local(std::size_t index, std::uint64_t size);

  bool has_all_arguments() const { return unset_count_ == 0; }
  /// Throws CL_INVALID_KERNEL_ARGS, and names the first argument that is not set.
  void require_arguments() const {
    if (unset_count_ > 0) fail_unset();
  }
  /// The parameter block up to the hidden arguments, with zeros where the pointers go.
  std::span<const std::byte> values() const { return values_; }
  const Pointer& pointer(std::size_t index) const { return pointers_[index]; }
  /// Whether the pointers are as aligned as the fast variant assumes.
  bool has_aligned_pointers() const;

  IndirectAccess& indirect_access() { return indirect_access_; }
  const IndirectAccess& indirect_access() const { return indirect_access_; }
  const PointerTable& pointer_table() const { return pointer_table_; }

  /// The local memory that one group takes with the arguments as they are now.
  std::uint64_t local_memory_size(const KernelInfo& variant) const;

 private:
  void mark_set(std::size_t index);
  [[noreturn]] void fail_unset() const;

  Program::Attachment attachment_;
  std::vector<Instance> instances_;
  std::vector<std::byte> values_;
  std::vector<Pointer> pointers_;
  std::vector<bool> is_set_;
  std::size_t unset_count_;
  IndirectAccess indirect_access_;
  const PointerTable& pointer_table_;
};

/// Lays out a launch's dynamic local memory: the kernel's own variables, then its arguments.
class LocalLayout {
 public:
  explicit LocalLayout(const KernelInfo& kernel)
      : static_size_(kernel.static_local_size), end_(kernel.reserved_local_size) {}

  /// Returns the argument's offset.
  std::uint64_t place(std::uint64_t size);

  std::uint64_t dynamic_size() const { return end_; }
  std::uint64_t total_size() const;

 private:
  std::uint64_t static_size_;
  std::uint64_t end_;
};

}  // namespace clutch
