#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "device/context.h"
#include "mem/mapping.h"
#include "mem/mirror.h"
#include "mem/pool.h"
#include "mem/transfer.h"

namespace clutch {

/// The kind of an allocation: SVM, one of USM's three kinds, or memory that other code allocated.
enum class PointerType : std::uint8_t { coarse_svm, fine_svm, host, device, shared, foreign };

struct AllocationRequest {
  PointerType type;
  std::uint64_t size;
  /// The device that the application named, if any.
  Device* device = nullptr;
  /// The flags as the application gave them.
  std::uint64_t flags = 0;
  /// A power of two.
  std::uint64_t alignment = device_alignment;
};

/// Memory that the application knows by its address. It has one copy, which Clutch never moves, and
/// perhaps a mirror for maps. The Storages over an allocation share it, and keep its context alive.
/// Any thread may use it.
class Allocation {
 public:
  /// Takes the memory from the context's pools. Throws CL_MEM_OBJECT_ALLOCATION_FAILURE.
  Allocation(Context& context, const AllocationRequest& request);
  /// Wraps device memory that the application continues to own.
  Allocation(Device& device, ByteRange bytes);
  ~Allocation();
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  const AllocationRequest& request() const { return request_; }
  bool is_svm() const {
    return request_.type == PointerType::coarse_svm || request_.type == PointerType::fine_svm;
  }
  ByteRange bytes() const { return bytes_; }
  MemoryKind kind() const { return kind_; }
  /// The device whose driver allocated the memory.
  Device& home() const { return home_; }
  /// Null unless the memory is mirrored.
  Mirror* mirror() const { return mirror_.get(); }
  /// Whether the valid bytes at these addresses are in the mirror, and not on the device.
  bool is_with_host(ByteRange addresses) const {
    return mirror_ && mirror_->is_with_host(addresses);
  }

  /// Whether the device's kernels can follow pointers into the allocation.
  bool serves(const Device& device) const;
  /// Whether the device can prefetch the allocation, and take advice about it.
  bool migrates_to(const Device& device) const {
    return kind_ == MemoryKind::managed && device.driver().is_peer(home_.driver());
  }
  /// Returns the place at which a copy on the device's queue finds the box.
  Place place_for(Device& device, Layout layout) const;

  /// migrates_to(device) must hold. The destructor withdraws the advice before the memory is
  /// reused.
  void advise(Device& device, ByteRange range, Advice advice);

  /// Remembers an SVM map, so that its unmap knows which bytes to send back.
  void note_map(std::shared_ptr<const Mapping> mapping);
  /// Removes and returns the newest map that begins at the address, or null if there is none.
  std::shared_ptr<const Mapping> take_map(std::uint64_t address);

 private:
  const AllocationRequest request_;
  Device& home_;
  const Block block_;
  const MemoryKind kind_;
  const ByteRange bytes_;
  const std::unique_ptr<Mirror> mirror_;
  std::atomic<bool> advised_ = false;
  std::mutex mutex_;
  /// The live SVM maps, by their first addresses.
  std::multimap<std::uint64_t, std::shared_ptr<const Mapping>> maps_;
};

/// Returns the device that should pin or manage a context's host-visible memory. It prefers a GPU,
/// because memory that a GPU pins or manages serves the CPU device too.
Device& pinning_device(const Context& context);

}  // namespace clutch
