#pragma once

#include <cstdint>

#include "base/align.h"
#include "device/device.h"

/// Decides when the pools of every context give memory back. No lock that an allocation or the
/// scheduler needs is held while a driver frees it. Any thread may call these.
namespace clutch {

class Pool;

namespace pool_keeper {

/// A pool that holds no more than this is not worth watching.
constexpr std::uint64_t negligible_bytes = 16 * mebibyte;

/// From now on, Device::make_room() empties the pool.
void enrol(Pool& pool);
/// No other thread uses the pool when this returns.
void strike_off(Pool& pool);

/// Counts the watcher's rounds, which is the only clock that a pool needs.
std::uint64_t round();

/// Brings every pool back within its limit.
void enforce_limits() noexcept;

/// Other code in the process cannot ask for pooled memory. So while there is any to speak of, a
/// background thread frees what lies unused for long, and all of a device's if it runs short.
void start_watching() noexcept;

}  // namespace pool_keeper
}  // namespace clutch
