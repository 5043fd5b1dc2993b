#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "device/interop.h"
#include "gl/object.h"
#include "gl/share_group.h"
#include "mem/buffer.h"

namespace clutch::gl {

/// An OpenGL object that is registered with the device on which OpenGL runs, so that copies stay on
/// that device. The object's Bridge owns the Registration. The object stays mapped from an acquire
/// to the release, because a map takes longer than a copy.
///
/// A function that takes a stream needs a current OpenGL context from the share group.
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
  /// Whether the object still exists in the current context. The query changes none of that
  /// context's state.
  bool exists(const Functions& gl) const;

  /// map() and unmap() make one call to the driver, for all the objects in the list that are not in
  /// that state yet.
  static void map(StreamHandle stream, List list) { set_mapped(stream, list, true); }
  static void unmap(StreamHandle stream, List list) { set_mapped(stream, list, false); }
  void copy_in(StreamHandle stream) const;
  void copy_out(StreamHandle stream) const;

  /// Unmaps the object, which no stream may be using. Any thread may call this function. A failure
  /// is only logged.
  void give_back() noexcept;
  /// Ends the registration. The object must not be mapped, now or later. A failure is only logged.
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
