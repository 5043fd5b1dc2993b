#include "gl/bridge.h"

#include "gl/host_copy.h"
#include "mem/image.h"
#include "mem/staging.h"

namespace clutch::gl {
namespace {

/// The host memory through which OpenGL reads and writes a buffer's contents. This is the device's
/// own copy if the host can reach it and its rows have no padding, and pinned memory otherwise.
class Staging {
 public:
  Staging(const Buffer& buffer, Device& device) : storage_(buffer.storage()) {
    const Image* image = as_image(buffer);
    extent_ = image ? image->shape().extent() : Extent{buffer.size()};
    on_host_ = on_device_ = storage_.place_for(device, image ? image->shape().layout() : Layout{0});
    if (device.properties().host_reaches_memory && !(image && image->is_padded())) return;
    memory_ = HostMemory::pinned(storage_.memory(), device, extent_.bytes());
    on_host_ = packed_on_host(address_of(memory_.data()), extent_);
  }

  std::byte* bytes() const { return host_pointer(on_host_.layout.start); }
  void copy_to_device() const { copy(on_device_, on_host_); }
  void copy_from_device() const { copy(on_host_, on_device_); }

 private:
  void copy(const Place& to, const Place& from) const {
    if (memory_.data()) copy_and_wait(storage_.memory(), Transfer{to, from, extent_}.simplified());
  }

  Storage& storage_;
  Extent extent_{};
  HostMemory memory_;
  Place on_host_{};
  Place on_device_{};
};

}  // namespace

Bridge::Bridge(ShareGroup& group, const Source& source, const Contents& contents, Buffer& memory)
    : context_(group.own_context()), source_(source), contents_(contents), memory_(memory) {
  context_.run([&](const Api& gl) { require_readable(gl, source, contents); });
  registration_ = Registration::attempt(group, source, contents, memory);
}

/// CL_MEM_READ_ONLY restricts only kernels, so a transfer may still have written such an object.
bool Bridge::may_be_newer() const {
  return is_acquired_ && (memory_.kernels_may_write() || write_count() != writes_at_acquire_);
}

void Bridge::note_copy_in() {
  writes_at_acquire_ = write_count() + 1;
  is_acquired_ = true;
}

void Bridge::end_crossing() noexcept {
  --crossings_;
  unregister_if_abandoned();
}

void Bridge::note_abandoned() noexcept {
  is_abandoned_ = registration_ && contents_.buffer == 0;
  unregister_if_abandoned();
}

void Bridge::unregister_if_abandoned() noexcept {
  if (crossings_ != 0 || is_mapped() || !is_abandoned_.exchange(false)) return;
  stop_using_registration();
  registration_->unregister();
}

Registration* Bridge::registration_on(const Device& device) const {
  const bool serves = registration_ && !is_refused_ && &registration_->device() == &device;
  return serves ? registration_.get() : nullptr;
}

void Bridge::unmap() noexcept {
  if (registration_) registration_->give_back();
}

void Bridge::copy_in_through_host(Device& device) {
  unmap();
  const Staging staging(memory_, device);
  context_.run([&](const Api& gl) { download(gl, source_, contents_, staging.bytes()); });
  staging.copy_to_device();
}

void Bridge::copy_out_through_host(Device& device) {
  unmap();
  const Staging staging(memory_, device);
  staging.copy_from_device();
  context_.run([&](const Api& gl) { upload(gl, source_, contents_, staging.bytes()); });
}

}  // namespace clutch::gl
