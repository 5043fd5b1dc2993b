#include "queue/ops/copy.h"

#include <algorithm>

#include "base/align.h"
#include "base/error.h"
#include "mem/staging.h"

namespace clutch {
namespace {

/// Copying this much on the calling thread takes about as long as waking another.
constexpr std::uint64_t largest_bounce = 256 * kibibyte;
/// The calling thread copies the bytes of a write that ends early. Other threads would be quicker
/// only if they found free cores.
constexpr std::uint64_t largest_early_write = 4 * mebibyte;
/// Copying this much between two places on the host takes less time than a call to a driver.
constexpr std::uint64_t largest_brief = 64 * kibibyte;

Place place_of(BufferBox box, Device& device) {
  return box.buffer.storage().place_for(device, box.layout.shifted(box.buffer.window().begin));
}

/// If the application's "host memory" lies in an SVM or USM allocation, returns that allocation,
/// and otherwise null. Kernels write such memory, so it must be copied in the stream's order.
Ref<Buffer> checked_holder(ContextMemory& memory, Layout host, Extent extent) {
  Ref<Buffer> holder = memory.pointers().find(host.start);
  if (!holder) memory.require_not_freed(host.start);
  if (!holder || !holder->allocation()) return nullptr;
  const ByteRange span = host.span(extent);
  require(holder->allocation()->bytes().contains(span), CL_INVALID_VALUE,
          "{} bytes at {:#x} pass the end of their {}-byte allocation", span.size(), span.begin,
          holder->size());
  return holder;
}

BufferBox within(Buffer& holder, Layout host) {
  return {holder, host.shifted(-holder.fixed_address())};
}

/// Writes the bytes, and splits them in halves whenever the driver refuses. The driver refuses
/// memory that is partly pinned, and the application may have pinned whole pages of the heap.
void write_in_parts(Driver& driver, StreamHandle stream, DeviceAddress destination,
                    std::span<const std::byte> bytes) {
  if (driver.write_pageable(stream, destination, bytes.data(), bytes.size())) return;
  const std::size_t half = bytes.size() / 2;
  require(half > 0, CL_OUT_OF_RESOURCES, "the driver refused a write");
  write_in_parts(driver, stream, destination, bytes.first(half));
  write_in_parts(driver, stream, destination + half, bytes.subspan(half));
}

}  // namespace

bool redirect_to_host(Access& write, const Situation& situation) {
  Storage& storage = write.buffer->storage();
  const bool suits = write.location != on_host && situation.runs_now && !write.reads &&
                     write.range.size() <= largest_brief && write.range.size() < storage.size() &&
                     storage.host_copy() && !write.residency().has_one_copy();
  if (suits && write.residency().is_only_on_host(write.range, *write.location)) {
    write.location = on_host;
  }
  return write.location == on_host;
}

std::unique_ptr<Copy> Copy::read(Device& device, BufferBox source, Layout host, Extent extent) {
  Storage& storage = source.buffer.storage();
  if (const Ref<Buffer> holder = checked_holder(storage.memory(), host, extent)) {
    return between(device, within(*holder, host), source, extent);
  }
  const bool any_source = !storage.residency().has_one_copy();
  const Place from = any_source ? Place{&device, source.layout} : place_of(source, device);
  auto copy = std::make_unique<Copy>(device, storage.memory(),
                                     Transfer{{on_host, host}, from, extent}.simplified());
  copy->accesses.push_back(source.reading(extent, device));
  if (any_source) copy->unsettled_ = Unsettled::source;
  return copy;
}

std::unique_ptr<Copy> Copy::write(Device& device, BufferBox destination, Layout host,
                                  Extent extent) {
  ContextMemory& memory = destination.buffer.storage().memory();
  if (const Ref<Buffer> holder = checked_holder(memory, host, extent)) {
    return between(device, destination, within(*holder, host), extent);
  }
  const Transfer transfer{place_of(destination, device), {on_host, host}, extent};
  auto copy = std::make_unique<Copy>(device, memory, transfer.simplified());
  copy->accesses.push_back(destination.writing(extent, device));
  copy->unsettled_ = Unsettled::destination;
  return copy;
}

std::unique_ptr<Copy> Copy::between(Device& device, BufferBox destination, BufferBox source,
                                    Extent extent) {
  const Transfer transfer{place_of(destination, device), place_of(source, device), extent};
  auto copy =
      std::make_unique<Copy>(device, source.buffer.storage().memory(), transfer.simplified());
  copy->accesses.push_back(source.reading(extent, device));
  copy->accesses.push_back(destination.writing(extent, device));
  return copy;
}

std::unique_ptr<Copy> Copy::move(Device& device, const Access& wanted, Coherence::Move move) {
  Storage& storage = wanted.buffer->storage();
  const auto place = [&](Location location) {
    return Place{location, {storage.address_on(location) + move.range.begin}};
  };
  auto copy = std::make_unique<Copy>(
      device, storage.memory(),
      Transfer::linear(place(wanted.location), place(move.source), move.range.size()));
  // The bytes do not change, so no other copy becomes stale.
  copy->accesses.push_back({wanted.buffer, move.range, wanted.location, false, false});
  return copy;
}

void Copy::locate(const Situation& situation) {
  // An application may pass a mapped SVM pointer as ordinary host memory. The valid bytes are then
  // on the host.
  for (const Access& each : accesses) {
    if (!each.is_with_host()) continue;
    (each.writes ? transfer_.destination : transfer_.source).location = on_host;
    by_kernel_.reset();
  }
  Access& access = accesses.front();
  Storage& storage = access.buffer->storage();
  const auto settle = [&](Place& place) {
    place.location = access.location;
    place.layout.start = storage.allocated_address_on(access.location) + access.range.begin;
  };
  if (unsettled_ == Unsettled::source && storage.is_blank()) {
    // The buffer was never written, so there is nothing to copy.
    unsettled_ = Unsettled::neither;
    access.reads = false;
    transfer_.source = transfer_.destination;
  } else if (unsettled_ == Unsettled::source) {
    access.location = storage.source_for(access.range, device_);
    settle(transfer_.source);
  } else if (unsettled_ == Unsettled::destination && redirect_to_host(access, situation)) {
    settle(transfer_.destination);
  }
}

/// Whether the source and the destination are the same memory. That happens when an application
/// reads a CL_MEM_USE_HOST_PTR buffer into the buffer's own host memory.
bool Copy::is_onto_itself() const {
  const Place& from = transfer_.source;
  const Place& to = transfer_.destination;
  if (from.location == to.location) return from.layout == to.layout;
  // A unified buffer has one address for the host and the device.
  const bool is_one_row = transfer_.extent.bytes() == transfer_.extent.width;
  return (is_one_row ? from.layout.start == to.layout.start : from.layout == to.layout) &&
         device_.properties().works_in_host_memory;
}

Route Copy::route(const Situation& situation) {
  const Device* source = transfer_.source.location;
  needs_finish = is_small_upload = ends_early = false;
  small_read_.reset();
  is_brief = !transfer_.device() && transfer_.extent.bytes() <= largest_brief;
  if (is_onto_itself()) return Route::none;
  if (transfer_.device() != &device_) return Route::host;
  if (source == on_host || transfer_.destination.location == on_host) {
    return route_with_host(situation);
  }
  return device_.driver().is_peer(source->driver()) ? Route::stream : Route::host;
}

Route Copy::route_with_host(const Situation& situation) {
  const ByteRange host = transfer_.host_span();
  const bool downloads = transfer_.destination.location == on_host;
  const bool is_small = transfer_.extent.bytes() <= largest_bounce;
  const bool is_awaited_now = situation.is_blocking && situation.runs_now;
  if (is_awaited_now && is_small_write(transfer_)) return Route::host;
  const auto is_reached = [&] {
    if (!is_reached_) is_reached_ = transfer_.streams_reach_host();
    return *is_reached_;
  };
  const bool is_write = unsettled_ == Unsettled::destination && !situation.is_blocking;
  const bool is_tiny = transfer_.extent.bytes() <= largest_brief;
  // A write can end early if Clutch takes a copy of its bytes now, so that a program that waits for
  // the write goes on at once. From pinned memory, that copy is worthwhile only for an inline
  // write.
  const bool may_end_early =
      is_write && situation.may_end_early && !accesses.front().buffer->storage().host_copy() &&
      transfer_.extent.bytes() <= largest_early_write && memory_.hazards().host_may_read(host);
  is_inline_ = may_end_early && is_small_write(transfer_);
  if (is_inline_) {
    ends_early = is_small_upload = true;
    return Route::stream;
  }
  const bool can_end_early = may_end_early && !is_reached();
  // NVIDIA's driver takes a small write's bytes during the call, so programs reuse their memory at
  // once. Clutch must do the same.
  const bool takes_bytes_now =
      can_end_early || (is_write && is_tiny && device_.properties().streams_reach_pageable &&
                        !situation.buffers_are_exposed && memory_.hazards().host_may_read(host));
  if (!takes_bytes_now && is_reached()) {
    if (!memory_.hazards().stream_may_use(host)) return Route::host;
  } else {
    // A read must not bounce on a shared stream. Its bytes would be delivered after the stream's
    // work ends, and the application may be waiting only for the stream.
    const bool bounces =
        takes_bytes_now || (is_small && (downloads ? !situation.stream_is_shared
                                                   : memory_.hazards().host_may_read(host)));
    if (!bounces) return Route::host;
    if (!bounce_) bounce_ = memory_.reuse_pinned(device_, transfer_.extent.bytes());
    if (!bounce_) return is_prepared_ ? Route::host : Route::prepare;
    needs_finish = downloads;
    ends_early = can_end_early;
    // Bypass the cache, because the device reads memory sooner than it reads a core's cache. In a
    // write that ends early, this also spares the caller a fetch of each line that the device last
    // read.
    stores_ = is_awaited_now || can_end_early ? Stores::past_cache : Stores::cached;
  }
  is_small_upload = is_small && !downloads && transfer_.extent.width == transfer_.extent.bytes();
  // Only a read that does not block can have kernels behind it.
  if (downloads && situation.may_start_early && !situation.is_blocking) {
    small_read_ = RowCopy::if_small_read(memory_.context(), download());
  }
  bus_bytes = transfer_.extent.bytes();
  return Route::stream;
}

void Copy::prepare() {
  is_prepared_ = true;
  // If no block can be pinned, route() falls back to a transfer on the host.
  bounce_ = memory_.try_to_pin(device_, transfer_.extent.bytes());
}

void Copy::issue(StreamHandle stream) {
  if (is_onto_itself()) return;
  if (is_inline_) return issue_inline(stream);
  if (by_kernel_) return by_kernel_->issue(stream, transfer_);
  if (transfer_.destination.location == on_host) {
    using Writer = HostHazards::Writer;
    pending_write_.emplace(memory_.hazards(), bounce_ ? Writer::host : Writer::stream,
                           transfer_.host_span());
    return small_read_ ? small_read_->issue(stream, download()) : download().issue(stream);
  }
  if (!bounce_) return transfer_.issue(stream);
  Transfer{bounce_place(), transfer_.source, transfer_.extent}.copy_on_host(stores_);
  Transfer{transfer_.destination, bounce_place(), transfer_.extent}.issue(stream);
}

/// The driver embeds the bytes of a small pageable write in its commands, so a later kernel need
/// not wait for a copy engine. The driver may read any other memory later, so it gets a pageable
/// copy.
void Copy::issue_inline(StreamHandle stream) {
  const std::byte* source = host_pointer(transfer_.source.layout.start);
  inlined_.assign(source, source + transfer_.extent.width);
  write_in_parts(device_.driver(), stream, transfer_.destination.layout.start, inlined_);
  transfer_.count(device_);
}

bool Copy::repeatable() const {
  // Only locate() knows which side of a mirror has the bytes.
  const auto is_mirrored = [](const Access& each) { return each.buffer->storage().mirror(); };
  if (std::ranges::any_of(accesses, is_mirrored)) return false;
  return transfer_.source.location == &device_ && transfer_.destination.location == &device_;
}

Operation::Description Copy::describe() const {
  const Location from = transfer_.source.location;
  const Location to = transfer_.destination.location;
  const char* source = from == on_host ? "host" : "device";
  const char* destination = to == on_host                   ? "host"
                            : from == on_host || from == to ? "device"
                                                            : "another device";
  return {"transfer", format("{} to {}", source, destination), transfer_.extent.bytes()};
}

void Copy::finish() {
  Transfer{transfer_.destination, bounce_place(), transfer_.extent}.copy_on_host();
}

void Copy::run_on_host() {
  if (!transfer_.device()) transfer_.count(device_);
  copy_and_wait(memory_, transfer_);
}

}  // namespace clutch
