#include "program/builtin_kernels.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace clutch {
namespace {

constexpr const char* source = R"(
  // A group has a work-item for each element of a row in x, and takes several rows in y.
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
  COPY_ROWS(16, uint4)

  typedef union { uint4 quads[8]; uchar bytes[128]; } Pattern;

  // Fills `count` quads, `head` bytes before them and `tail` bytes after them. The pattern starts
  // at the first quad. Each work-item stores the same quad, a group's width apart, `turns` times.
  kernel void clutch_fill(global uint4* to, ulong count, uint head, uint tail, uint turns,
                          Pattern pattern) {
    const uint x = get_local_id(0);
    const uint width = get_local_size(0);
    const uint4 quad = pattern.quads[x % 8];
    ulong i = (ulong)get_group_id(0) * width * turns + x;
    for (uint turn = 0; turn < turns && i < count; ++turn, i += width) to[i] = quad;
    if (get_group_id(0) != 0) return;
    if (x < head) ((global uchar*)to - head)[x] = pattern.bytes[128 - head + x];
    if (x < tail) ((global uchar*)(to + count))[x] = pattern.bytes[count % 8 * 16 + x];
  }

  // The word is in the host's memory, so each turn takes a microsecond or two.
  kernel void clutch_gate(global const volatile uint* word, uint closed) {
    for (uint turn = 0; turn < 64 && *word == closed; ++turn) {}
  })";

}  // namespace

void BuiltinKernel::launch(StreamHandle stream, std::uint32_t groups,
                           std::array<std::uint32_t, 2> local_size,
                           std::initializer_list<Argument> arguments, bool may_start_early) const {
  const KernelInfo& kernel = *code_->info;
  const auto [across, down] = local_size;
  std::vector<std::byte> parameters(kernel.hidden_offset() + sizeof(HiddenArguments));
  const HiddenArguments hidden{.global_size = {std::uint64_t{groups} * across, down, 1},
                               .enqueued_local_size = {across, down, 1},
                               .work_dim = 2};
  std::memcpy(&parameters[kernel.hidden_offset()], &hidden, sizeof hidden);
  for (std::size_t index = 0; const Argument value : arguments) {
    std::ranges::copy(value, &parameters[kernel.arguments[index++].offset]);
  }
  device_->driver().launch(stream, {code_->function.handle,
                                    {groups, 1, 1},
                                    {across, down, 1},
                                    0,
                                    parameters,
                                    may_start_early && kernel.may_start_early});
}

Build& BuiltinKernels::build_for(Device& device) {
  const Lock lock(mutex_);
  std::shared_ptr<Build>& build = builds_[&device];
  if (!build) {
    // Ask for the general variant, because the fast one assumes that pointers are aligned.
    build =
        std::make_shared<Build>(device, CompileJob{.variant = Variant::general, .source = source},
                                nullptr, Module::Traits{.is_base = false});
  }
  return *build;
}

std::optional<BuiltinKernel> BuiltinKernels::find(Device& device, std::string_view name) {
  Build& build = build_for(device);
  build.start();
  Module* module = build.ready();
  const std::optional<std::size_t> index = module ? module->find(name) : std::nullopt;
  if (!index) return std::nullopt;
  return BuiltinKernel(device, module->kernel(*index));
}

}  // namespace clutch
