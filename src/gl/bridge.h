#pragma once

#include <atomic>
#include <memory>

#include "gl/object.h"
#include "gl/registration.h"
#include "gl/share_group.h"
#include "mem/buffer.h"

namespace clutch::gl {

/// Ties a buffer to an object of OpenGL's. It knows which of them has the newer contents, and has
/// two ways to copy: within the device if there is a Registration, and always through the host. Its
/// buffer owns it, and any thread may use it.
class Bridge final : public Buffer::Link {
 public:
  /// Null unless the buffer was made from an object of OpenGL's.
  static Bridge* of(const Buffer& memory) { return dynamic_cast<Bridge*>(memory.link()); }

  /// Throws if the object cannot be read.
  Bridge(ShareGroup& group, const Source& source, const Contents& contents, Buffer& memory);

  const Source& source() const { return source_; }
  const Contents& contents() const { return contents_; }
  Buffer& memory() const { return memory_; }

  /// Whether OpenCL may have changes that OpenGL lacks.
  bool may_be_newer() const;
  /// Acquiring an object that is acquired already keeps what it holds.
  bool needs_copy_in() { return is_in_doubt_.exchange(false) || !may_be_newer(); }
  /// Call it before the scheduler counts the copy as a write.
  void note_copy_in();
  void note_release() { is_acquired_ = false; }
  /// An acquire of this object with others has failed, so the next must copy whatever came before.
  void note_failed_acquire() { is_in_doubt_ = true; }

  /// These count the acquires and releases that have yet to be given to a stream or done.
  void begin_crossing() { ++crossings_; }
  void end_crossing() noexcept;
  /// NVIDIA's OpenGL gives a registered image no new storage, which is what a program that has
  /// released one often asks for next. So this ends the registration, or has the last
  /// pending release end it.
  void note_abandoned() noexcept override;

  /// Null unless that device's streams can copy the object.
  Registration* registration_on(const Device& device) const;
  /// The driver has refused a map or a copy, so the object goes through the host from now on.
  void stop_using_registration() { is_refused_ = true; }
  bool is_mapped() const { return registration_ && registration_->is_mapped(); }
  /// Lets OpenGL use an object that no stream uses any more.
  void unmap() noexcept;

  /// These copy through host memory, and wait for that.
  void copy_in_through_host(Device& device);
  void copy_out_through_host(Device& device);

 private:
  void unregister_if_abandoned() noexcept;
  std::uint64_t write_count() const { return memory_.storage().residency().write_count(); }

  /// The buffer's context owns it.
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
