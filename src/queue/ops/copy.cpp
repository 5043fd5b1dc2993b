#include "queue/ops/copy.h"

#include "base/align.h"
#include "base/error.h"
#include "mem/staging.h"

namespace clutch {
namespace {

/// Copying this much on the calling thread takes about as long as waking another.
constexpr std::uint64_t largest_bounce = 256 * kibibyte;

Place place_of(BufferBox box, Device& device) {
  if (const Allocation* allocation = box.buffer.allocation()) {
    return allocation->place_for(device, box.layout.shifted(box.buffer.fixed_address()));
  }
  return {&device, box.layout.shifted(box.buffer.address_on(device))};
}

/// The SVM or USM allocation that holds a box of what the application calls host memory, or null.
/// Kernels write such memory, so it must be copied in the stream's order.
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

}  // namespace

std::unique_ptr<Copy> Copy::read(Device& device, BufferBox source, Layout host, Extent extent) {
  Storage& storage = source.buffer.storage();
  if (const Ref<Buffer> holder = checked_holder(storage.memory(), host, extent)) {
    return between(device, within(*holder, host), source, extent);
  }
  const bool any_source = !storage.coherence().has_one_copy();
  const Place from = any_source ? Place{&device, source.layout} : place_of(source, device);
  auto copy = std::make_unique<Copy>(device, storage.memory(),
                                     Transfer{{on_host, host}, from, extent}.simplified());
  copy->accesses.push_back(source.reading(extent, device));
  copy->any_source_ = any_source;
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

std::unique_ptr<Copy> Copy::again() const {
  auto copy = std::make_unique<Copy>(device_, memory_, transfer_);
  copy->accesses = accesses;
  copy->any_source_ = any_source_;
  return copy;
}

void Copy::locate() {
  if (!any_source_) return;
  Access& access = accesses.front();
  access.location = access.coherence().source_for(access.range, &device_);
  transfer_.source.location = access.location;
  transfer_.source.layout.start =
      access.buffer->storage().address_on(access.location) + access.range.begin;
}

/// An application may read a USE_HOST_PTR buffer into the memory that it is made of.
bool Copy::is_onto_itself() const {
  return transfer_.source.location == transfer_.destination.location &&
         transfer_.source.layout == transfer_.destination.layout;
}

Route Copy::route(const HostWrites& in_flight) {
  if (is_onto_itself()) return Route::nobody;
  if (transfer_.device() != &device_) return Route::host;
  const Device* source = transfer_.source.location;
  if (source == on_host || transfer_.destination.location == on_host) {
    return route_with_host(in_flight);
  }
  return device_.driver().is_peer(source->driver()) ? Route::stream : Route::host;
}

Route Copy::route_with_host(const HostWrites& in_flight) {
  const ByteRange host = transfer_.host_span();
  const bool downloads = transfer_.destination.location == on_host;
  if (is_due && is_small_write(transfer_)) return Route::host;
  if (transfer_.streams_reach_host()) {
    if (!in_flight.stream_may_use(host)) return Route::host;
  } else {
    const bool bounces =
        transfer_.extent.bytes() <= largest_bounce && (downloads || in_flight.host_may_read(host));
    if (!bounces) return Route::host;
    bounce_ = memory_.allocate_pinned(device_, transfer_.extent.bytes());
    concludes = downloads;
  }
  if (downloads) host_output = host;
  bus_bytes = transfer_.extent.bytes();
  return Route::stream;
}

void Copy::issue(StreamHandle stream) {
  if (is_onto_itself()) return;
  if (by_kernel_) {
    transfer_.count(device_);
    return by_kernel_->issue(stream);
  }
  if (!bounce_) return transfer_.issue(stream);
  const Transfer into_bounce{bounce_place(), transfer_.source, transfer_.extent};
  if (concludes) return into_bounce.issue(stream);
  // The device fetches from memory sooner than from a core's cache, but such stores take longer.
  into_bounce.copy_on_host(is_due ? Stores::past_cache : Stores::cached);
  Transfer{transfer_.destination, bounce_place(), transfer_.extent}.issue(stream);
}

bool Copy::repeatable() const {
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

void Copy::conclude() {
  Transfer{transfer_.destination, bounce_place(), transfer_.extent}.copy_on_host();
}

void Copy::run_on_host() {
  if (!transfer_.device()) transfer_.count(device_);
  copy_and_wait(memory_, transfer_);
}

}  // namespace clutch
