#include "core/memory_report.h"

#include <array>
#include <cstdlib>
#include <map>
#include <string>

#include "base/log.h"
#include "boundary/arguments.h"
#include "program/kernel.h"

namespace clutch::api {
namespace {

/// In the order of PointerType.
constexpr std::array type_names{"coarse SVM", "fine SVM", "host USM", "device USM", "shared USM"};

/// The most leaked objects of each type to list, so that a leak in a loop does not flood the log.
constexpr std::size_t most_listed = 10;

void log_accounts(Device& device, std::size_t index) {
  for (const MemoryKind kind : accounted_kinds) {
    const cl_memory_account_clutch account = read_account(device, kind);
    if (account.allocations + account.bytes_in + account.bytes_out == 0) continue;
    log(LogLevel::memory,
        "device {} ({}), {} memory: {} bytes now, {} at the peak, {} pooled; {} allocations, "
        "{} frees, {} live; {} bytes copied in, {} out",
        index, device.properties().name, name_of(kind), account.bytes, account.peak_bytes,
        account.pooled_bytes, account.allocations, account.frees, account.live_allocations,
        account.bytes_in, account.bytes_out);
  }
}

/// Returns the SVM or USM allocation that the object stands for, or null. Such an object is a
/// buffer that was never given a handle.
const Allocation* allocation_of(const Object& object) {
  const auto* buffer = dynamic_cast<const Buffer*>(&object);
  return buffer && !object.dispatch ? buffer->allocation() : nullptr;
}

const char* type_of(const Object& object) {
  if (const Allocation* allocation = allocation_of(object)) {
    return type_names.at(static_cast<std::size_t>(allocation->request().type));
  }
  // In the order of ObjectKind.
  constexpr std::array names{"cl_platform_id",  "cl_device_id",
                             "cl_context",      "cl_command_queue",
                             "cl_mem",          "cl_program",
                             "cl_kernel",       "cl_event",
                             "cl_sampler",      "cl_command_buffer_khr",
                             "cl_mem (image)",  "cl_mutable_command_khr",
                             "cl_semaphore_khr"};
  return names.at(static_cast<std::size_t>(object.kind.load()) -
                  static_cast<std::size_t>(ObjectKind::platform));
}

std::string describe(const Object& object) {
  if (const Allocation* allocation = allocation_of(object)) {
    return format("{:#x}, {} bytes", allocation->bytes().begin, allocation->bytes().size());
  }
  const void* handle = static_cast<const Handle*>(&object);
  if (const auto* buffer = dynamic_cast<const Buffer*>(&object)) {
    return format("{}, {} bytes", handle, buffer->size());
  }
  const auto* kernel = dynamic_cast<const Kernel*>(&object);
  return kernel ? format("{}, '{}'", handle, kernel->info().name) : format("{}", handle);
}

void report_memory() noexcept {
  try {
    std::size_t index = 0;
    for (Device* device : platform_devices()) log_accounts(*device, index++);
    std::map<std::string, std::size_t> counts;
    for (const Ref<Object>& object : held_objects()) {
      if (object->kind == ObjectKind::device || ++counts[type_of(*object)] > most_listed) continue;
      log(LogLevel::memory, "never released: {} {}", type_of(*object), describe(*object));
    }
    for (const auto& [type, count] : counts) {
      if (count <= most_listed) continue;
      log(LogLevel::memory, "never released: {} more of {}", count - most_listed, type);
    }
  } catch (...) {
    report_exception("the memory report");
  }
}

}  // namespace

cl_memory_account_clutch read_account(Device& device, MemoryKind kind) {
  const MemoryAccount& account = device.account(kind);
  // Read the frees first, so that other threads cannot make the live count negative.
  const std::uint64_t frees = account.frees;
  const std::uint64_t allocations = account.allocations;
  return {account.bytes,       account.peak_bytes,   allocations,      frees,
          allocations - frees, account.pooled_bytes, account.bytes_in, account.bytes_out};
}

void report_memory_at_exit() {
  [[maybe_unused]] static const bool registered =
      logging(LogLevel::memory) && std::atexit(report_memory) == 0;
}

}  // namespace clutch::api
