#pragma once

#include <span>
#include <string>
#include <vector>

#include "capture/recorder.h"
#include "mem/image.h"
#include "program/kernel.h"
#include "program/ndrange.h"

namespace clutch {

/// A launch as a capture describes it, with the arguments that the kernel had when this object was
/// made. It keeps the launch's buffers alive. One thread uses it at a time.
class CapturedLaunch {
 public:
  /// The launch must have passed KernelLaunch's checks.
  CapturedLaunch(const Kernel& kernel, Device& device, const NDRange& range);

  /// The record lacks the memories' contents until save() has run.
  const capture::LaunchRecord& record() const { return record_; }
  std::span<const Ref<Buffer>> buffers() const { return buffers_; }

  /// Reads the memories, and saves the launch. They must be valid on the device, and no command may
  /// be changing them. Throws the reason if the launch cannot be saved.
  void save(capture::Recorder& recorder, const std::string& name);

 private:
  /// Where the bytes of a memory are.
  struct Region {
    Ref<Buffer> buffer;
    /// Addresses if the buffer has an allocation, and else offsets in its storage.
    ByteRange bytes;
    bool written = false;
    /// Whether the region is one image, which shares its bytes with nothing else in the launch.
    bool is_lone_image = false;

    static Region of(Buffer& buffer, bool written);
    bool overlaps(const Region& other) const;
  };

  Ref<Buffer> hold_argument(const Kernel& kernel, std::size_t index);
  void add_region(Region region);
  void list_memory(const Region& region);
  capture::ArgumentRecord describe(const Kernel& kernel, std::size_t index, Buffer* buffer) const;
  std::string read(std::size_t memory) const;
  void follow_pointers();
  void follow_pointers_in(std::span<const std::byte> bytes);

  Device& device_;
  ContextMemory& memory_;
  capture::LaunchRecord record_;
  std::vector<Ref<Buffer>> buffers_;
  /// One for each of the record's memories.
  std::vector<Region> regions_;
  bool reaches_any_allocation_;
  /// The reason why the launch cannot be replayed, or null.
  const char* obstacle_ = nullptr;
};

}  // namespace clutch
