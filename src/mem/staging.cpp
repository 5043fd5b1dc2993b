#include "mem/staging.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <optional>

#include "base/align.h"
#include "base/error.h"
#include "base/host.h"
#include "base/log.h"
#include "base/side_by_side.h"
#include "mem/crew_size.h"
#include "mem/host_memory.h"
#include "mem/mirror_pages.h"

namespace clutch {
namespace {

constexpr unsigned usual_threads = 8;
/// From this size on, a transfer may use twice the usual number of threads.
constexpr std::uint64_t smallest_for_more = 64 * mebibyte;
constexpr std::uint64_t largest_small_write = 32 * kibibyte;
constexpr std::uint64_t smallest_chunk = 256 * kibibyte;
constexpr std::uint64_t largest_chunk = 2 * mebibyte;
constexpr std::uint64_t long_read_chunk = 4 * mebibyte;
constexpr std::uint64_t largest_write_past_cache = 8 * mebibyte;
constexpr std::uint64_t largest_cached_read = 32 * mebibyte;
/// A transfer between two back ends passes through the host in pieces of this size.
constexpr std::uint64_t relay_size = 32 * mebibyte;

/// Cuts a transfer into pieces of at most a given size, and deals them out to any thread.
class Pieces {
 public:
  Pieces(const Transfer& whole, std::uint64_t size)
      : whole_(whole),
        width_(std::min(size, whole.extent.width)),
        rows_(std::min(size / width_, whole.extent.rows)),
        across_(divide_up(whole.extent.width, width_)),
        down_(divide_up(whole.extent.rows, rows_)) {}

  std::uint64_t count() const { return across_ * down_ * whole_.extent.slices; }
  std::uint64_t largest() const { return width_ * rows_; }

  std::optional<Transfer> next() {
    const std::uint64_t index = next_++;
    if (index >= count()) return std::nullopt;
    const std::uint64_t x = index % across_ * width_;
    const std::uint64_t y = index / across_ % down_ * rows_;
    const std::uint64_t z = index / across_ / down_;
    Transfer piece = whole_;
    piece.destination.layout.start = whole_.destination.layout.row(y, z) + x;
    piece.source.layout.start = whole_.source.layout.row(y, z) + x;
    piece.extent = {std::min(width_, whole_.extent.width - x),
                    std::min(rows_, whole_.extent.rows - y)};
    return piece;
  }

 private:
  const Transfer whole_;
  const std::uint64_t width_;
  const std::uint64_t rows_;
  const std::uint64_t across_;
  const std::uint64_t down_;
  std::atomic<std::uint64_t> next_ = 0;
};

/// Borrows a stream, and waits in its destructor until the stream is idle, even after an exception.
/// Declare a Channel after the memory that its transfers use.
class Channel {
 public:
  explicit Channel(Device& device) : device_(device), stream_(device.streams().take()) {}

  ~Channel() {
    try {
      if (busy_) finish();
    } catch (...) {
      report_exception("abandoning a transfer");
    }
  }

  Ref<Fence> send(const Transfer& transfer) {
    busy_ = true;
    transfer.simplified().issue(stream_.get());
    last_ = device_.fences().record(stream_.get());
    return last_;
  }

  /// Sends a small write that the caller waits for at once. Returns false if the driver refuses it.
  bool send_pageable(const Transfer& transfer) {
    device_.driver().run_together([this, &transfer] {
      busy_ = device_.driver().write_pageable(stream_.get(), transfer.destination.layout.start,
                                              host_pointer(transfer.source.layout.start),
                                              transfer.extent.width);
      if (busy_) last_ = device_.fences().record(stream_.get(), FenceUse::wait);
    });
    if (busy_) transfer.count(device_);
    return busy_;
  }

  /// Waits for what was sent.
  void drain(std::uint64_t bytes = 0) {
    if (last_) last_->wait(bytes);
    busy_ = false;
  }

 private:
  void finish() { device_.fences().record(stream_.get())->wait(); }

  Device& device_;
  Stream stream_;
  Ref<Fence> last_;
  bool busy_ = false;
};

/// A pinned chunk, and the piece that is passing through it.
struct Chunk {
  /// Waits until the chunk is free, and brings a downloaded piece to its place.
  void settle(Stores stores) {
    if (fence) std::exchange(fence, nullptr)->wait();
    if (unpack) unpack->copy_on_host(stores);
    unpack.reset();
  }

  Block block;
  Ref<Fence> fence;
  std::optional<Transfer> unpack;
};

/// Chooses whether the host's copies bypass the cache. Bypassing nearly doubles the speed of a 4
/// MiB write, and halves that of a 256 MiB one. A read that fits in the cache is left there for the
/// application.
Stores stores_for(const Transfer& transfer) {
  const std::uint64_t size = transfer.extent.bytes();
  const bool past_cache = transfer.source.location == on_host ? size <= largest_write_past_cache
                                                              : size > largest_cached_read;
  return past_cache ? Stores::past_cache : Stores::cached;
}

/// Does one thread's share of a transfer. The thread has two chunks, so that the device works on
/// one while the thread copies the other.
void stage_pieces(ContextMemory& memory, Device& device, Pieces& pieces, Stores stores) {
  std::array<Chunk, 2> chunks;
  Channel channel(device);
  std::size_t turn = 0;
  for (; const std::optional<Transfer> piece = pieces.next(); ++turn) {
    Chunk& chunk = chunks[turn % 2];
    if (!chunk.block) chunk.block = memory.allocate_pinned(device, pieces.largest());
    chunk.settle(stores);
    const Place middle = packed_on_host(chunk.block.address(), piece->extent);
    const Transfer into_chunk{middle, piece->source, piece->extent};
    const Transfer out_of_chunk{piece->destination, middle, piece->extent};
    if (piece->source.location == on_host) {
      into_chunk.copy_on_host(stores);
      chunk.fence = channel.send(out_of_chunk);
    } else {
      chunk.fence = channel.send(into_chunk);
      chunk.unpack = out_of_chunk;
    }
  }
  chunks[turn % 2].settle(stores);
  chunks[(turn + 1) % 2].settle(stores);
  channel.drain();
}

/// Chunks larger than `largest_chunk` speed a read up by a sixth if each thread gets eight of them,
/// and slow it as much if each gets two. They gain nothing in a write.
std::uint64_t chunk_size(const Transfer& transfer, std::uint64_t threads) {
  const std::uint64_t share = transfer.extent.bytes() / threads;
  const Device* from = transfer.source.location;
  // The pool must be able to keep these chunks and a write's, or every read would pin memory again.
  const std::uint64_t pooled = 2 * threads * (long_read_chunk + largest_chunk);
  if (from && share >= 8 * long_read_chunk && pooled <= idle_limit(*from, MemoryKind::pinned))
    return long_read_chunk;
  return std::clamp(share / 2, smallest_chunk, largest_chunk);
}

/// Runs `share` on as many of the threads as the transfer can keep busy.
void share_among(std::uint64_t threads, const Transfer& transfer,
                 const std::function<void(Pieces&)>& share) {
  Pieces pieces(transfer, chunk_size(transfer, threads));
  const std::uint64_t worthwhile = divide_up(transfer.extent.bytes(), smallest_chunk);
  run_side_by_side(std::min({threads, worthwhile, pieces.count()}),
                   [&](unsigned) { share(pieces); });
}

void share_out(const Transfer& transfer, const std::function<void(Pieces&)>& share) {
  static const unsigned cores = usable_cores();
  const Device* device = transfer.device();
  const std::uint64_t size = transfer.extent.bytes();
  const unsigned most = std::min(cores, 2 * usual_threads);
  // More threads pay only if the pool can keep all their chunks. Otherwise every transfer would pin
  // memory again.
  if (!device || size < smallest_for_more || most <= usual_threads ||
      std::uint64_t{2} * most * (long_read_chunk + largest_chunk) >
          idle_limit(*device, MemoryKind::pinned)) {
    return share_among(std::min(cores, usual_threads), transfer, share);
  }
  static auto& crews = *new std::array<std::array<CrewSize, 2>, 65>;
  CrewSize& crew = crews[std::bit_width(size)][transfer.source.location == on_host ? 0 : 1];
  const bool takes_more = crew.takes_more();
  const std::uint64_t start = host_nanoseconds();
  share_among(takes_more ? most : usual_threads, transfer, share);
  crew.note(takes_more,
            static_cast<double>(size) / static_cast<double>(host_nanoseconds() - start));
}

void copy_directly(const Transfer& transfer) {
  Channel channel(*transfer.device());
  channel.send(transfer);
  channel.drain(transfer.extent.bytes());
}

bool write_at_once(const Transfer& transfer) {
  Channel channel(*transfer.device());
  if (!channel.send_pageable(transfer)) return false;
  channel.drain();
  return true;
}

/// Copies with no stream, fence or pinned memory, so that a program can always save its data from a
/// full device. The driver does the staging, on one thread.
void copy_with_nothing(const Transfer& transfer) {
  Driver& driver = transfer.device()->driver();
  try {
    transfer.simplified().issue(nullptr);
  } catch (...) {
    driver.finish(nullptr);
    throw;
  }
  driver.finish(nullptr);
}

/// Like copy_with_nothing(), for a mirror. It copies through pageable memory, because the driver
/// must not be given a mirror's addresses as host memory.
void copy_mirror_with_nothing(const Transfer& transfer) {
  Pieces pieces(transfer.simplified(), largest_chunk);
  const HostMemory relay = HostMemory::pageable(pieces.largest());
  while (const std::optional<Transfer> piece = pieces.next()) {
    const Place middle = packed_on_host(address_of(relay.data()), piece->extent);
    for (const Transfer& half : {Transfer{middle, piece->source, piece->extent},
                                 Transfer{piece->destination, middle, piece->extent}}) {
      half.device() ? copy_with_nothing(half) : half.copy_on_host();
    }
  }
}

void relay_through_host(ContextMemory& memory, const Transfer& transfer) {
  Pieces pieces(transfer, relay_size);
  Device& source = *transfer.source.location;
  Device& pinning = source.properties().streams_reach_pageable ? *transfer.device() : source;
  const HostMemory relay = HostMemory::pinned(memory, pinning, pieces.largest());
  while (const std::optional<Transfer> piece = pieces.next()) {
    const Place middle = packed_on_host(address_of(relay.data()), piece->extent);
    copy_and_wait(memory, {middle, piece->source, piece->extent});
    copy_and_wait(memory, {piece->destination, middle, piece->extent});
  }
}

}  // namespace

bool is_small_write(const Transfer& transfer) {
  const Device* to = transfer.destination.location;
  return to && to->properties().writes_pageable_quickly && transfer.source.location == on_host &&
         transfer.extent.bytes() == transfer.extent.width &&
         transfer.extent.width <= largest_small_write && !is_mirror(transfer.source.layout.start);
}

void copy_and_wait(ContextMemory& memory, const Transfer& transfer) try {
  memory.require_not_reset();
  if (is_small_write(transfer) && write_at_once(transfer)) return;
  Device* to = transfer.destination.location;
  Device* from = transfer.source.location;
  if (to && from) {
    if (to->driver().is_peer(from->driver())) return copy_directly(transfer);
    return relay_through_host(memory, transfer);
  }
  if (!to && !from) {
    return share_out(transfer.simplified(), [](Pieces& pieces) {
      while (const std::optional<Transfer> piece = pieces.next()) piece->copy_on_host();
    });
  }
  Device& device = *transfer.device();
  if (transfer.streams_reach_host()) return copy_directly(transfer);
  share_out(transfer.simplified(),
            [&](Pieces& pieces) { stage_pieces(memory, device, pieces, stores_for(transfer)); });
} catch (const Error& error) {
  const bool has_one_host_end = !transfer.source.location != !transfer.destination.location;
  if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE || !has_one_host_end ||
      !transfer.device()->properties().is_gpu()) {
    throw;
  }
  log(LogLevel::info, "a transfer takes the slow way: {}", error.what());
  if (is_mirror(transfer.host_span().begin)) return copy_mirror_with_nothing(transfer);
  copy_with_nothing(transfer);
}

}  // namespace clutch
