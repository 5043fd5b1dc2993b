#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "device/interop.h"
#include "gl/object.h"
#include "gl/share_group.h"
#include "mem/buffer.h"

namespace clutch::gl {

/// An object of OpenGL's that is registered with the device on which OpenGL runs, so that copies
/// stay on that device. Its Bridge owns it. It is mapped from an acquire to the release, as a map
/// takes longer than a copy.
///
/// What takes a stream needs a context of the share group to be current.
class Registration {
 public:
  using List = std::span<Registration* const>;

  /// Null if the object must go through the host.
  static std::unique_ptr<Registration> attempt(ShareGroup& group, const Source& source,
                                               const Contents& contents, const Buffer& memory);
  Registration(ShareGroup& group, const Buffer& memory);
  ~Registration();
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

  Device& device() const { return lease_.device(); }
  bool is_mapped() const { return is_mapped_; }
  /// Whether the object is still there, for the context that is current. It changes nothing there.
  bool exists(const Functions& gl) const;

  /// These make one call to the driver, for those of the list that need it.
  static void map(StreamHandle stream, List list) { set_mapped(stream, list, true); }
  static void unmap(StreamHandle stream, List list) { set_mapped(stream, list, false); }
  void copy_in(StreamHandle stream) const;
  void copy_out(StreamHandle stream) const;

  /// Unmaps it from any thread, once no stream uses it. A failure is only logged.
  void give_back() noexcept;
  /// Leaves the object to OpenGL alone. It is not mapped, and never will
  /// be again. A failure is only logged.
  void unregister() noexcept;

 private:
  static void set_mapped(StreamHandle stream, List list, bool is_mapped);

  const std::shared_ptr<OwnContext> context_;
  const DeviceLease lease_;
  const Buffer& memory_;
  GlCopy object_;
  std::uint64_t bytes_ = 0;
  std::unique_ptr<GlResource> resource_;
  std::atomic<bool> is_mapped_ = false;
};

}  // namespace clutch::gl
