#pragma once

#include <cstdint>

namespace clutch {

/// Whether this process can read the first and the last byte of a range without a fault.
bool host_can_read(std::uint64_t address, std::uint64_t size);

}  // namespace clutch
