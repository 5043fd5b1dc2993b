#pragma once

#include <cstdint>

#include "base/align.h"
#include "device/device.h"

/// The pool keeper decides when the pools of every context give memory back. While a driver frees
/// memory, the keeper holds no lock that an allocation or the scheduler needs. Any thread may call
/// these functions.
namespace clutch {

class Pool;

namespace pool_keeper {

/// A pool that holds no more than this is not worth watching.
constexpr std::uint64_t negligible_bytes = 16 * mebibyte;

/// Registers a pool. From now on, Device::make_room() empties it.
void enrol(Pool& pool);
/// Unregisters a pool. When this returns, no other thread is using the pool.
void strike_off(Pool& pool);

/// The number of rounds that the keeper's thread has made, which is the only clock that a pool
/// needs.
std::uint64_t round();

/// Brings every pool back within its limit.
void enforce_limits() noexcept;

/// Starts the keeper's thread, which runs while any pool needs watching. Other code in the process
/// cannot ask for pooled memory. So the thread frees blocks that stay unused for long, and all of a
/// device's idle blocks if the device runs short.
void start_watching() noexcept;

}  // namespace pool_keeper
}  // namespace clutch
