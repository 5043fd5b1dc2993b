#include "program/kernel.h"

#include <algorithm>
#include <cstring>

#include "abi/launch_block.h"
#include "base/align.h"
#include "base/error.h"

namespace clutch {
namespace {

std::vector<Kernel::Instance> find_instances(const Program& program, std::string_view name) {
  std::vector<Kernel::Instance> instances;
  for (const Ref<DeviceCode>& executable : program.executables()) {
    if (const std::optional<std::size_t> index = executable->find(name)) {
      instances.push_back({executable, *index, &executable->kernel(*index)});
    }
  }
  require(!instances.empty(), CL_INVALID_KERNEL_NAME, "the program has no kernel named '{}'", name);
  require(program.declares_alike(name), CL_INVALID_KERNEL_DEFINITION,
          "kernel '{}' is not declared alike for every device", name);
  return instances;
}

}  // namespace

Kernel::Kernel(Program& program, std::string_view name)
    : Object(object_kind),
      attachment_(program),
      instances_(find_instances(program, name)),
      values_(info().arguments_size),
      pointers_(info().arguments.size()),
      is_set_(pointers_.size()),
      unset_count_(pointers_.size()),
      pointer_table_(context().part<ContextMemory>().pointers()) {}

Kernel::Kernel(const Kernel& original)
    : Object(object_kind),
      attachment_(original.attachment_),
      instances_(original.instances_),
      values_(original.values_),
      pointers_(original.pointers_),
      is_set_(original.is_set_),
      unset_count_(original.unset_count_),
      indirect_access_(original.indirect_access_),
      pointer_table_(original.pointer_table_) {}

const ArgumentInfo& Kernel::argument(std::size_t index) const {
  const std::vector<ArgumentInfo>& arguments = info().arguments;
  require(index < arguments.size(), CL_INVALID_ARG_INDEX,
          "kernel '{}' has {} arguments, so none at index {}", info().name, arguments.size(),
          index);
  return arguments[index];
}

void Kernel::set_value(std::size_t index, const void* value) {
  const ArgumentInfo& argument = info().arguments[index];
  std::memcpy(values_.data() + argument.offset, value, argument.size);
  mark_set(index);
}

void Kernel::set_word(std::size_t index, std::uint64_t value) {
  pointers_[index] = {};
  set_value(index, &value);
}

void Kernel::set_buffer(std::size_t index, Buffer* buffer) {
  Pointer& pointer = pointers_[index];
  // Skip the work if the buffer is unchanged, as applications set it again before every launch.
  if (!buffer || pointer.buffer.peek() != buffer) {
    pointer =
        buffer ? Pointer{.buffer = buffer->weak(), .address = buffer->fixed_address()} : Pointer{};
  }
  mark_set(index);
}

void Kernel::set_address(std::size_t index, std::uint64_t address) {
  Pointer& pointer = pointers_[index];
  if (info().arguments[index].may_be_pointer) set_word(index, 0);
  pointer = {.address = address, .was_known = bool(pointer_table_.find_for_kernel(address))};
  mark_set(index);
}

bool Kernel::has_aligned_pointers() const {
  return std::ranges::all_of(pointers_, [](const Pointer& pointer) {
    return pointer.address % fast_pointer_alignment == 0;
  });
}

void Kernel::set_local(std::size_t index, std::uint64_t size) {
  pointers_[index].local_size = size;
  mark_set(index);
}

std::uint64_t Kernel::local_memory_size(const KernelInfo& variant) const {
  LocalLayout layout(variant);
  for (const Pointer& pointer : pointers_) {
    if (pointer.local_size > 0) layout.place(pointer.local_size);
  }
  return layout.total_size();
}

void Kernel::mark_set(std::size_t index) {
  if (is_set_[index]) return;
  is_set_[index] = true;
  --unset_count_;
}

void Kernel::fail_unset() const {
  const auto index = std::find(is_set_.begin(), is_set_.end(), false) - is_set_.begin();
  fail(CL_INVALID_KERNEL_ARGS, "argument {} ({}) of kernel '{}' is not set", index,
       info().arguments[index].name, info().name);
}

std::uint64_t LocalLayout::place(std::uint64_t size) {
  // This limit is far beyond any device, yet small enough that no sum of arguments overflows.
  constexpr std::uint64_t absurd_size = std::uint64_t{1} << 48;
  const std::uint64_t offset = align_up(end_, local_alignment);
  end_ = offset + std::min(size, absurd_size);
  return offset;
}

std::uint64_t LocalLayout::total_size() const {
  return end_ == 0 ? static_size_ : align_up(static_size_, local_alignment) + end_;
}

}  // namespace clutch
