#include "program/printf_output.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "base/callbacks.h"
#include "base/error.h"
#include "mem/staging.h"
#include "program/printf_format.h"

namespace clutch {
namespace {

/// Most launches print little or nothing, so only this much is copied before the amount is known.
constexpr std::uint64_t window_size = 32 * kibibyte;
constexpr std::uint64_t header_size = sizeof(PrintfHeader);

}  // namespace

PrintfOutput::PrintfOutput(Context& context, Device& device, const Executable& executable)
    : context_(context),
      memory_(context.part<ContextMemory>()),
      device_(device),
      executable_(executable) {}

void PrintfOutput::allocate() {
  window_ = memory_.try_to_pin(device_, window_size);
  while (!buffer_) {
    try {
      buffer_ = memory_.allocate_device(device_, header_size + capacity_);
    } catch (const Error& error) {
      // Settle for a smaller buffer only after waiting for the commands in flight has not helped.
      const bool is_short = error.code() == CL_MEM_OBJECT_ALLOCATION_FAILURE;
      if (!is_short || !may_wait_here() || capacity_ <= window_size) throw;
      capacity_ /= 8;
    }
  }
  const PrintfHeader empty{.used = 0, .capacity = capacity_};
  if (window_) std::memcpy(window_.data(), &empty, header_size);
}

void PrintfOutput::begin(StreamHandle stream) {
  if (!window_) {
    static_assert(printf_capacity <= UINT32_MAX);
    device_.driver().set(stream, address(), 0, 1, header_size);
    return device_.driver().set(stream, address() + offsetof(PrintfHeader, capacity), capacity_,
                                sizeof(std::uint32_t), 1);
  }
  device_.driver().copy(stream, CopyDirection::to_device, address(), window_.address(),
                        header_size);
}

void PrintfOutput::end(StreamHandle stream) {
  if (!window_) return;
  device_.driver().copy(stream, CopyDirection::to_host, window_.address(), address(), window_size);
}

std::uint64_t PrintfOutput::used() const {
  PrintfHeader header{};
  if (window_) {
    std::memcpy(&header, window_.data(), header_size);
  } else {
    copy_and_wait(memory_, Transfer::linear({on_host, {address_of(&header)}},
                                            {&device_, {address()}}, header_size));
  }
  return header.used;
}

void PrintfOutput::print() {
  const std::uint64_t size = used();
  if (size == 0) return;
  std::string text = format_printf_records(fetch_records(std::min(size, capacity_)),
                                           executable_.printf_calls, executable_.printf_strings);
  if (size > capacity_) {
    text += format(
        "{}clutch: printf output was cut: a launch printed {} bytes of records, and {} fit\n",
        text.empty() || text.ends_with('\n') ? "" : "\n", size, capacity_);
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

std::vector<std::byte> PrintfOutput::fetch_records(std::uint64_t size) {
  if (window_ && size <= window_size - header_size) {
    const std::byte* first = window_.data() + header_size;
    return {first, first + size};
  }
  std::vector<std::byte> records(size);
  copy_and_wait(memory_, Transfer::linear({on_host, {address_of(records.data())}},
                                          {&device_, {address() + header_size}}, size));
  return records;
}

}  // namespace clutch
