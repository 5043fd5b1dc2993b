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
  window_ = memory_.allocate_pinned(device_, window_size);
  while (!buffer_) {
    try {
      buffer_ = memory_.allocate_device(device_, header_size + capacity_);
    } catch (const Error& error) {
      // Less will do only when waiting for the commands in flight has not helped.
      const bool is_short = error.code() == CL_MEM_OBJECT_ALLOCATION_FAILURE;
      if (!is_short || !may_wait_here() || capacity_ <= window_size) throw;
      capacity_ /= 8;
    }
  }
  const PrintfHeader empty{.used = 0, .capacity = capacity_};
  std::memcpy(window_.data(), &empty, header_size);
}

void PrintfOutput::begin(StreamHandle stream) {
  device_.driver().copy(stream, CopyDirection::to_device, address(), window_.address(),
                        header_size);
}

void PrintfOutput::end(StreamHandle stream) {
  device_.driver().copy(stream, CopyDirection::to_host, window_.address(), address(), window_size);
}

std::uint64_t PrintfOutput::used() const {
  PrintfHeader header{};
  std::memcpy(&header, window_.data(), header_size);
  return header.used;
}

void PrintfOutput::print() {
  if (!has_printed()) return;
  std::string text = format_printf_records(fetch_records(std::min(used(), capacity_)),
                                           executable_.printf_calls, executable_.printf_strings);
  if (used() > capacity_) {
    text += format(
        "{}clutch: printf output was cut: a launch printed {} bytes of records, and {} fit\n",
        text.empty() || text.ends_with('\n') ? "" : "\n", used(), capacity_);
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

std::vector<std::byte> PrintfOutput::fetch_records(std::uint64_t size) {
  const std::byte* first = window_.data() + header_size;
  if (size <= window_size - header_size) return {first, first + size};
  std::vector<std::byte> records(size);
  copy_and_wait(memory_, Transfer::linear({on_host, {address_of(records.data())}},
                                          {&device_, {address() + header_size}}, size));
  return records;
}

}  // namespace clutch
