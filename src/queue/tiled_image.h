#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/descriptor.h"
#include "base/mutex.h"
#include "device/interop.h"
#include "mem/image.h"
#include "mem/imported.h"
#include "queue/queue.h"

namespace clutch {

/// Ties an OpenCL image to a Vulkan image with optimal tiling. Kernels cannot work in that layout,
/// so the OpenCL image has storage of its own. An acquire copies the texels in, and a release
/// copies them out. While the image is not acquired, each command that uses it gets a copy in
/// before it and, if the command writes the image, a copy out after it.
///
/// The image owns its TiledImage, which any thread may use. The state follows the order of the
/// enqueue calls, and the lock is a leaf.
class TiledImage final : public ImportLink {
 public:
  /// Null unless the object is an imported image with optimal tiling, or a view of one.
  static TiledImage* of(const Buffer& memory);

  /// The device must have the property `imports_descriptors`.
  TiledImage(Image& image, Device& device, Descriptor file);

  Image& image() const { return image_; }
  ImportedImage& tiles() const { return *tiles_; }

  /// Whether the image is acquired, and has changes that Vulkan lacks.
  bool is_changed() const;
  /// The last release, or null if that has ended. A copy from Vulkan must wait for this release,
  /// even on another queue.
  Ref<Event> release_in_progress() const;
  void note_acquire();
  void note_release(Event& release);
  /// Notes that a command uses the image. Returns whether the image is acquired, in which case the
  /// command needs no copies of its own.
  bool note_use(bool writes);

 private:
  enum class State : std::uint8_t { released, acquired, changed };

  Image& image_;
  ContextQueues& queues_;
  const std::shared_ptr<ImportedImage> tiles_;
  mutable Mutex mutex_;
  State state_ CLUTCH_GUARDED_BY(mutex_) = State::released;
  Ref<Event> last_release_ CLUTCH_GUARDED_BY(mutex_);
  /// The context's count of waits for external semaphores at the time of the acquire.
  std::uint64_t waits_at_acquire_ CLUTCH_GUARDED_BY(mutex_) = 0;
  bool has_warned_ CLUTCH_GUARDED_BY(mutex_) = false;
};

/// These two functions enqueue an acquire or a release of imported objects of any kind. All the
/// objects must have been imported for the queue's device.
Ref<Event> acquire_imported(Queue& queue, std::span<Buffer* const> objects,
                            std::span<Event* const> wait_list, bool wants_event);
Ref<Event> release_imported(Queue& queue, std::span<Buffer* const> objects,
                            std::span<Event* const> wait_list, bool wants_event);

/// Surrounds the parts of a command with copies of the tiled images that the command uses without
/// having acquired them.
class PartsWithTiledCopies {
 public:
  /// Moves the submissions out of `parts`, unless they need no copies.
  PartsWithTiledCopies(Device& device, std::span<Submission> parts);

  /// Empty if the command needs no copies, and so has kept its own parts.
  std::span<Submission> parts() { return parts_; }

 private:
  std::vector<Submission> parts_;
  std::vector<Ref<Event>> releases_;
  std::vector<Event*> wait_list_;
};

}  // namespace clutch
