#include "program/printf_output.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "base/log.h"
#include "mem/context_memory.h"
#include "program/printf_format.h"

namespace clutch {
namespace {

/// Most launches print little or nothing, so only this much is copied before the amount is known.
constexpr std::uint64_t window_size = 32 * kibibyte;
constexpr std::uint64_t header_size = sizeof(PrintfHeader);

}  // namespace

PrintfOutput::PrintfOutput(Context& context, Device& device, const Executable& executable)
    : context_(context), device_(device), executable_(executable) {
  auto& memory = context.part<ContextMemory>();
  buffer_ = memory.allocate_device(device, header_size + printf_capacity);
  window_ = memory.allocate_pinned(device, window_size);
  const PrintfHeader empty{.used = 0, .capacity = printf_capacity};
  std::memcpy(window_.data(), &empty, header_size);
}

void PrintfOutput::begin(StreamHandle stream) {
  device_.driver().copy(stream, CopyDirection::to_device, address(), window_.address(),
                        header_size);
}

void PrintfOutput::end(StreamHandle stream) {
  device_.driver().copy(stream, CopyDirection::to_host, window_.address(), address(), window_size);
}

void PrintfOutput::print() {
  PrintfHeader header{};
  std::memcpy(&header, window_.data(), header_size);
  if (header.used == 0) return;
  if (header.used > printf_capacity) {
    log(LogLevel::error, "a kernel printed {} bytes of records, and only {} were kept", header.used,
        printf_capacity);
  }
  const std::string text =
      format_printf_records(fetch_records(std::min(header.used, printf_capacity)),
                            executable_.printf_calls, executable_.printf_strings);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

std::vector<std::byte> PrintfOutput::fetch_records(std::uint64_t size) {
  const std::byte* first = window_.data() + header_size;
  std::vector<std::byte> records(first, first + std::min(size, window_size - header_size));
  records.reserve(size);
  while (records.size() < size) {
    const std::uint64_t part = std::min(size - records.size(), window_size);
    const Stream stream = device_.streams().take();
    device_.driver().copy(stream.get(), CopyDirection::to_host, window_.address(),
                          address() + header_size + records.size(), part);
    device_.fences().record(stream.get())->wait();
    records.insert(records.end(), window_.data(), window_.data() + part);
  }
  return records;
}

}  // namespace clutch
