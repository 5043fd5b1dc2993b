#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "mem/context_memory.h"

namespace clutch {

/// Host memory that Clutch owns, aligned for any OpenCL type.
class HostMemory {
 public:
  HostMemory() = default;

  static HostMemory pageable(std::uint64_t size);
  /// Allocates memory that is pinned for the device, or pageable if the driver can pin no more.
  static HostMemory pinned(ContextMemory& memory, Device& device, std::uint64_t size);

  std::byte* data() const { return pinned_ ? pinned_.data() : pageable_.get(); }
  bool is_pinned() const { return bool(pinned_); }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };

  Block pinned_;
  std::unique_ptr<std::byte, Free> pageable_;
};

}  // namespace clutch
