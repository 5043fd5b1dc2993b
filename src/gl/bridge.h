#pragma once

#include <atomic>
#include <memory>

#include "gl/object.h"
#include "gl/registration.h"
#include "gl/share_group.h"
#include "mem/buffer.h"

namespace clutch::gl {

/// Ties an OpenCL buffer to an OpenGL object, and knows which of the two has the newer contents.
/// Any object can be copied through the host, and an object with a Registration can also be copied
/// within the device. The buffer owns its Bridge, which any thread may use.
class Bridge final : public Buffer::Link {
 public:
  /// Null unless the buffer was made from an OpenGL object.
  static Bridge* of(const Buffer& memory) { return dynamic_cast<Bridge*>(memory.link()); }

  /// Throws if the object cannot be read.
  Bridge(ShareGroup& group, const Source& source, const Contents& contents, Buffer& memory);

  const Source& source() const { return source_; }
  const Contents& contents() const { return contents_; }
  Buffer& memory() const { return memory_; }

  /// Whether OpenCL may have changes that OpenGL lacks.
  bool may_be_newer() const;
  /// Whether an acquire must copy from OpenGL. Acquiring an object that is acquired already keeps
  /// the changes that OpenCL has made to it.
  bool needs_copy_in() { return is_in_doubt_.exchange(false) || !may_be_newer(); }
  /// Notes an acquire's copy. Must be called before the scheduler counts that copy as a write.
  void note_copy_in();
  void note_release() { is_acquired_ = false; }
  /// Notes that an acquire of several objects, including this one, has failed. The next acquire
  /// then copies the object, even if it was acquired already.
  void note_failed_acquire() { is_in_doubt_ = true; }

  /// These two functions count the acquires and releases that have been neither issued to a stream
  /// nor done on the host.
  void begin_crossing() { ++crossings_; }
  void end_crossing() noexcept;
  /// Ends the registration of an image that the application has released, at once or after the last
  /// pending release. Applications often give such an image new storage next, which NVIDIA's OpenGL
  /// refuses while the image is registered.
  void note_abandoned() noexcept override;

  /// Null unless that device's streams can copy the object.
  Registration* registration_on(const Device& device) const;
  /// Called when the driver has refused a map or a copy. The object goes through the host
  /// from then on.
  void stop_using_registration() { is_refused_ = true; }
  bool is_mapped() const { return registration_ && registration_->is_mapped(); }
  /// Gives the object back to OpenGL. No stream may be using the object.
  void unmap() noexcept;

  /// These two functions copy through host memory, and return when the copy has ended.
  void copy_in_through_host(Device& device);
  void copy_out_through_host(Device& device);

 private:
  void unregister_if_abandoned() noexcept;
  std::uint64_t write_count() const { return memory_.storage().residency().write_count(); }

  /// The buffer's OpenCL context owns this OpenGL context.
  OwnContext& context_;
  const Source source_;
  const Contents contents_;
  Buffer& memory_;
  std::unique_ptr<Registration> registration_;
  std::atomic<unsigned> crossings_ = 0;
  std::atomic<bool> is_abandoned_ = false;
  std::atomic<bool> is_refused_ = false;
  std::atomic<bool> is_acquired_ = false;
  std::atomic<bool> is_in_doubt_ = false;
  std::atomic<std::uint64_t> writes_at_acquire_ = 0;
};

}  // namespace clutch::gl
