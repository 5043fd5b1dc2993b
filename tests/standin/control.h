#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

/// The stand-ins are libraries with the names of CUDA's and HIP's. They let the real back ends run
/// with no GPU, and end the process with a message when a call breaks the vendor's rules or
/// device/driver.h's. They interpret no GPU code: a kernel runs as its program's CPU build, which
/// compiler_wrapper.cpp has filed. So they prove the runtime, and only a GPU proves generated code.
///
/// These variables change the library's Model: STANDIN_DEVICES, STANDIN_VERSION,
/// STANDIN_CONCURRENT_MANAGED and STANDIN_PINNED_MIB. STANDIN_INIT_RESULT is what initialising
/// returns. These are 0 unless set: STANDIN_CONTEXT_MIB (a context's own memory),
/// STANDIN_PRIVATE_SIZE (each kernel's), STANDIN_TAKEN (another process has the GPUs in exclusive
/// mode), STANDIN_LOSSY_PEERS (direct copies between GPUs lose their data) and STANDIN_QUERY_MS
/// (the time that a query of free memory takes). STANDIN_ELAPSED_NS, if set, is the time between
/// any two events. STANDIN_REGISTERS, 32 unless set, is what each kernel takes if its module has no
/// limit.
namespace clutch::standin {

/// A test's handle on one stand-in library, from its `clutch_standin_control()`. Any thread may
/// use it.
class Control {
 public:
  /// Calls so far of an operation, by its name in core/operations.h, or one of these totals:
  /// "contexts", "textures", "pageable_copies", "copies_within_host", "bytes_to_device",
  /// "bytes_to_host", "bytes_within_device", "bytes_between_devices", "prefetched_to_device",
  /// "prefetched_to_host", "dynamic_local_bytes", "advice N for D", "early launches", "gates" and
  /// "launches at priority N". "stalls" counts the calls that a real driver would have held up for
  /// a held kernel.
  virtual std::uint64_t count(const std::string& what) = 0;

  /// After `skipped` more calls of an operation, makes `times` of them run out of memory. An empty
  /// name means any operation. The name "kernel" makes launched kernels fault. The totals
  /// "failures" and "failed OPERATION" count the calls that this has failed.
  virtual void fail(const std::string& operation, std::uint64_t skipped, std::uint64_t times) = 0;

  /// Moves the devices' clock, and not the host's.
  virtual void advance_clock(std::uint64_t nanoseconds) = 0;

  /// From now on, a violation only fails its call. This returns those since it was last called.
  virtual std::vector<std::string> collect_violations() = 0;

  /// What an application that also uses the vendor's API would do. A device of -1 is no context.
  virtual int current_device() = 0;
  virtual void make_current(int device) = 0;
  virtual bool pin(void* memory, std::size_t size) = 0;
  virtual bool unpin(void* memory) = 0;
  /// Holds that much of the first device's memory, in place of what it held before.
  virtual void occupy(std::uint64_t bytes) = 0;
  /// Of the first device. With none, it makes no stream, module or graph.
  virtual std::uint64_t free_memory() = 0;
  /// With true, the next kernel that is launched runs until this is called with false.
  virtual void hold_kernels(bool holds) = 0;

 protected:
  ~Control() = default;
};

}  // namespace clutch::standin
