#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "abi/executable.h"
#include "device/properties.h"
#include "device/texture.h"

namespace clutch {

class GlInterop;
class Importer;

using DeviceAddress = std::uint64_t;

/// A back end's own objects, opaque above it.
using StreamHandle = struct OpaqueStream*;
using FenceHandle = struct OpaqueFence*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;

/// Every device allocation is aligned at least this well.
constexpr std::uint64_t device_alignment = 256;

enum class CopyDirection : std::uint8_t { to_device, to_host, within_device };

/// How soon a stream's kernels get the device, when those of other streams wait for it too.
enum class StreamPriority : std::uint8_t { low, usual, high };

/// How managed memory will be used.
enum class Advice : std::uint8_t {
  read_mostly,
  not_read_mostly,
  prefer_device,
  prefer_host,
  no_preference,
};

/// One end of a copy of rows. The address is the host's or the device's, as the direction says.
struct PitchedAddress {
  std::uint64_t address;
  std::uint64_t pitch;
};

struct FunctionLimits {
  /// The largest group that its registers allow.
  std::uint32_t max_group_size = 0;
  std::uint64_t private_memory_size = 0;
  /// For each work-item. Zero if the device has no such number.
  std::uint32_t registers = 0;
};

struct Function {
  FunctionHandle handle = nullptr;
  FunctionLimits limits;
};

struct GridLaunch {
  FunctionHandle function;
  std::array<std::uint32_t, 3> groups;
  std::array<std::uint32_t, 3> local_size;
  std::uint32_t dynamic_local_size;
  /// Read before launch() returns.
  std::span<const std::byte> parameters;
  /// Lets the kernel start while the stream's last kernel is finishing. Its KernelInfo must allow
  /// that. Graphs ignore it.
  bool may_start_early = false;
};

/// Launches that run one after another, and that a stream takes in one call. One thread uses it at
/// a time. If the device `updates_graphs`, changing or destroying it does not disturb its runs in
/// flight.
class LaunchGraph {
 public:
  virtual ~LaunchGraph() = default;
  /// The function may change, to one that `suits_graphs`. Those that it has had must stay loaded.
  virtual void update(std::size_t index, const GridLaunch& grid) = 0;
  virtual void launch(StreamHandle stream) = 0;
};

/// What a driver says of code that it has compiled but not loaded.
struct CodeCheck {
  /// False if the driver rejects the code, or cannot tell without loading it.
  bool is_sound = false;
  /// Frees what the check made, if anything. It waits for the whole device.
  std::function<void()> release;
};

/// One device's back end: thin operations over CUDA, HIP or the CPU. It knows nothing of OpenCL's
/// objects, and holds no scheduling, coherence, pooling or clock logic.
///
/// Any thread may call it. It makes its driver context on the first call that needs one, and
/// leaves the caller's current context as it was. Failures are thrown as Error; running out of
/// device or pinned memory is CL_MEM_OBJECT_ALLOCATION_FAILURE. Unless its name says that it
/// waits, a call that takes a stream returns before the work is done, and the caller keeps what the
/// work uses alive until then.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual const DeviceProperties& properties() const = 0;

  /// Makes the driver's context now. Throws CL_DEVICE_NOT_AVAILABLE if the device takes no new
  /// user.
  virtual void open() {}
  /// Whether there may be anything to close.
  virtual bool is_open() const { return true; }
  /// Gives the context back, with all that it has grown by. Everything that was made in it must be
  /// destroyed first. The next call that needs a context makes a new one.
  virtual void close() noexcept {}
  /// Whether other code has reset the context, which destroys everything in it. Calls then fail
  /// until close(). After that, streams from before still fail cleanly, but no other object from
  /// before may be given to the driver.
  virtual bool is_reset() noexcept { return false; }
  /// Runs `calls`, which makes many brief calls to this driver and runs none of the application's
  /// code. A back end may then set the thread up once for all of them.
  virtual void run_together(const std::function<void()>& calls) { calls(); }
  /// Counts the resets that the back end has noticed.
  std::uint32_t resets() const { return resets_.load(std::memory_order_relaxed); }
  void note_reset() { ++resets_; }

  /// Says how to free memory when a call runs short. The handler returns whether to call again.
  /// Set it before any other use. The three allocating calls leave that to their caller.
  void on_shortage(std::function<bool()> handler) { shortage_handler_ = std::move(handler); }
  bool make_room() const { return shortage_handler_ && shortage_handler_(); }

  virtual DeviceAddress allocate(std::uint64_t size) = 0;
  /// A GPU's free waits for all running kernels, and holds up other threads' launches meanwhile.
  virtual void free(DeviceAddress address) noexcept = 0;
  /// Frees allocate()'s memory through an idle stream, which holds nobody up. Returns false, having
  /// done nothing, if it will not.
  virtual bool free_quietly(StreamHandle /*stream*/, DeviceAddress /*address*/) noexcept {
    return false;
  }
  /// The device memory that is free now, with other users counted.
  virtual std::uint64_t available_memory() = 0;
  /// What available_memory() would say, found without making a context. Empty if the device shares
  /// the host's memory, whose free part says little.
  virtual std::optional<std::uint64_t> expected_memory() { return std::nullopt; }

  /// Pinned memory is page-aligned, and serves every device of the same back end.
  virtual void* allocate_pinned(std::uint64_t size) = 0;
  virtual void free_pinned(void* memory) noexcept = 0;
  /// Pins a range of the caller's memory. Returns false if the driver will not.
  virtual bool pin(void* memory, std::uint64_t size) = 0;
  virtual void unpin(void* memory) noexcept = 0;
  /// Whether the range lies within one pinned allocation or registration, whoever made it.
  virtual bool is_pinned(const void* memory, std::uint64_t size) = 0;

  /// Managed memory moves by itself between the host and the devices of one back end. Wherever a
  /// call takes a device's address, it takes managed memory and allocate_pinned()'s too. These
  /// three need `has_managed_memory`. free() frees it.
  virtual DeviceAddress allocate_managed(std::uint64_t size) = 0;
  virtual void prefetch(StreamHandle stream, DeviceAddress address, std::uint64_t size,
                        bool to_host) = 0;
  virtual void advise(DeviceAddress address, std::uint64_t size, Advice advice) = 0;

  virtual int ordinal() const = 0;
  /// CUDA's context. The other back ends have none.
  virtual void* native_context() { return nullptr; }
  /// Runs code that calls the vendor's API, with this device current.
  virtual void run_as_current(const std::function<void()>& code) = 0;
  /// Whether memory or a stream that others have made can serve this device, as far as the vendor
  /// can say. A GPU's stream handle is the vendor's own.
  virtual bool can_use_memory(DeviceAddress address, std::uint64_t size) = 0;
  virtual bool can_use_stream(StreamHandle stream) = 0;

  /// The ways to share with OpenGL and Vulkan (interop.h). The first is null if there is none, and
  /// the second without `imports_descriptors`.
  virtual GlInterop* gl_interop() { return nullptr; }
  virtual Importer* importer() { return nullptr; }

  virtual StreamHandle create_stream() = 0;
  /// The vendor's number for a priority. It is zero where that is what create_stream() gives.
  virtual int priority_level(StreamPriority /*priority*/) { return 0; }
  /// Its kernels run at that level, and so do those of the graphs that it is given.
  virtual StreamHandle create_stream_at(int /*level*/) { return create_stream(); }
  /// The stream must be idle.
  virtual void destroy_stream(StreamHandle stream) noexcept = 0;
  /// Whether a GPU's stream has work that has not ended.
  virtual bool is_running(StreamHandle /*stream*/) { return false; }
  /// Waits for a GPU's stream with no fence. A null handle is the vendor's default stream, which
  /// takes copies too, and exists even when memory is too short for another.
  virtual void finish(StreamHandle /*stream*/) {}

  /// Host memory in a copy must be pinned, unless `streams_reach_pageable` or finish() follows.
  virtual void copy(StreamHandle stream, CopyDirection direction, std::uint64_t destination,
                    std::uint64_t source, std::uint64_t size) = 0;
  /// Gives a stream a small write from any host memory, if it has no other work than such writes.
  /// Returns false, having done nothing, if it will not. It needs `writes_pageable_quickly`.
  virtual bool write_pageable(StreamHandle /*stream*/, DeviceAddress /*destination*/,
                              const void* /*source*/, std::uint64_t /*size*/) {
    return false;
  }
  /// Each pitch is at least `width` and at most `max_pitch`.
  virtual void copy_rows(StreamHandle stream, CopyDirection direction, PitchedAddress destination,
                         PitchedAddress source, std::uint64_t width, std::uint64_t rows) = 0;
  /// Whether `other` is of the same back end, so that this device's streams can copy from its
  /// memory and wait for its fences.
  virtual bool is_peer(const Driver& other) const = 0;
  virtual void copy_from_peer(StreamHandle stream, DeviceAddress destination, Driver& peer,
                              DeviceAddress source, std::uint64_t size) = 0;
  /// Writes `count` elements of 1, 2 or 4 bytes, from an address aligned to that size.
  virtual void set(StreamHandle stream, DeviceAddress destination, std::uint32_t value,
                   std::uint32_t element_size, std::uint64_t count) = 0;
  virtual void launch(StreamHandle stream, const GridLaunch& grid) = 0;
  /// Null if the back end has no graphs, or none for these launches.
  virtual std::unique_ptr<LaunchGraph> make_graph(std::span<const GridLaunch> /*launches*/) {
    return nullptr;
  }
  /// False if the function's next launch must be a plain one.
  virtual bool suits_graphs(FunctionHandle /*function*/) { return true; }
  /// Null without `has_textures`, or if the image's memory does not suit one.
  virtual std::unique_ptr<Texture> make_texture(const TextureSource& /*source*/) { return nullptr; }

  /// A fence is the vendor's event: a place in a stream. It can be recorded again at any time,
  /// which does not disturb waits that streams were already given. If a call fails to make, record
  /// or wait for one, all the device's work has ended by the time that it throws.
  virtual FenceHandle create_fence(bool timed) = 0;
  virtual void destroy_fence(FenceHandle fence) noexcept = 0;
  virtual void record(StreamHandle stream, FenceHandle fence) = 0;
  /// Holds the stream's later work until a recorded fence, this device's or a peer's, is reached.
  virtual void wait(StreamHandle stream, FenceHandle fence) = 0;
  /// Has the stream write a word of pinned memory once all its earlier work is visible to the host.
  /// Returns false if it will not.
  virtual bool signal(StreamHandle /*stream*/, std::uint32_t* /*word*/, std::uint32_t /*value*/) {
    return false;
  }
  /// These two throw if work before the fence has faulted. sleep_until() uses almost no CPU.
  virtual bool reached(FenceHandle fence) = 0;
  virtual void sleep_until(FenceHandle fence) = 0;
  /// The time between two timed fences that have been reached, negative if `to` came first.
  virtual float elapsed_milliseconds(FenceHandle from, FenceHandle to) = 0;

  /// Appends what the vendor's compiler says to `log`. If it rejects the code, the Error is
  /// CL_BUILD_PROGRAM_FAILURE.
  virtual ModuleHandle load(const Executable& executable, std::string& log) = 0;
  /// Compiles code without loading it, which unlike load() does not wait for running kernels.
  virtual CodeCheck check_code(const Executable& /*executable*/) { return {}; }
  virtual void unload(ModuleHandle module) noexcept = 0;
  /// The function is valid while its module is, and may use all of the device's local memory.
  virtual Function find_function(ModuleHandle module, const KernelInfo& kernel) = 0;

 private:
  std::atomic<std::uint32_t> resets_ = 0;
  std::function<bool()> shortage_handler_;
};

}  // namespace clutch
