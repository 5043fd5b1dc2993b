#pragma once

#include <CL/cl_ext.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "base/callbacks.h"
#include "base/object.h"
#include "base/weak_ref.h"
#include "device/context.h"
#include "mem/mapping.h"
#include "mem/storage.h"

namespace clutch {

/// A buffer or a sub-buffer: a window onto a Storage, which the root buffer owns. Any thread may
/// use it. The ICD has checked the arguments of its constructors.
class Buffer : public Object {
 public:
  static constexpr ObjectKind object_kind = ObjectKind::memory;
  /// A sub-buffer's origin must be a multiple of this, the size of a `long16`.
  static constexpr std::uint64_t alignment = 128;

  /// The base of whatever ties a buffer to an object of another API, such as OpenGL.
  class Link {
   public:
    virtual ~Link() = default;
    /// The application has released its last reference, though commands may still hold the buffer.
    /// No lock is held.
    virtual void note_abandoned() noexcept {}
  };

  static AllocMode mode_for(cl_mem_flags flags);

  /// `properties` is kept as the application gave it.
  Buffer(Context& context, cl_mem_flags flags, std::uint64_t size, void* host_ptr,
         std::vector<cl_mem_properties> properties);
  /// Creates a buffer with an explicit mode, in place of the one that the flags imply.
  Buffer(Context& context, cl_mem_flags flags, AllocMode mode, std::uint64_t size, void* host_ptr,
         std::vector<cl_mem_properties> properties);
  /// A buffer over bytes of an allocation.
  Buffer(Context& context, cl_mem_flags flags, std::shared_ptr<Allocation> allocation,
         ByteRange bytes, std::vector<cl_mem_properties> properties = {});
  /// Creates a sub-buffer. `flags` includes those that it inherits from the parent.
  Buffer(Buffer& parent, cl_mem_flags flags, ByteRange window,
         std::vector<cl_mem_properties> properties = {});
  ~Buffer() override;

  Context& context() const { return *context_; }
  cl_mem_flags flags() const { return flags_; }
  std::uint64_t size() const { return window_.size(); }
  /// The range of the storage that the buffer covers.
  ByteRange window() const { return window_; }
  Buffer* parent() const { return parent_.get(); }
  Storage& storage() const { return parent_ ? parent_->storage() : *storage_; }
  /// Null unless the buffer lies in an SVM, USM or foreign allocation.
  Allocation* allocation() const { return storage().allocation().get(); }
  const std::vector<cl_mem_properties>& properties() const { return properties_; }
  DestructorCallbacks& destructor_callbacks() { return destructor_callbacks_; }
  WeakRef<Buffer> weak() const { return anchor_; }
  /// Null for most buffers. The link is set before any other thread can see the buffer.
  Link* link() const { return link_.get(); }
  void set_link(std::unique_ptr<Link> link) { link_ = std::move(link); }

  bool is_immutable() const { return (flags_ & CL_MEM_IMMUTABLE_EXT) != 0; }
  bool kernels_may_write() const {
    return (flags_ & (CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT)) == 0;
  }
  bool host_may_read() const {
    return (flags_ & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0;
  }
  bool host_may_write() const {
    return (flags_ & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_IMMUTABLE_EXT)) == 0;
  }

  /// The buffer's address on a device, which never changes. The first call for a device allocates,
  /// and may throw CL_MEM_OBJECT_ALLOCATION_FAILURE.
  DeviceAddress address_on(Device& device) const {
    return storage().address_on(device) + window_.begin;
  }
  /// The buffer's address if it lies in an allocation, and otherwise zero.
  std::uint64_t fixed_address() const {
    return allocation() ? address_of(storage().host_copy()) + window_.begin : 0;
  }
  /// Returns the buffer's address on each of the context's devices. From now on, kernels may be
  /// given those addresses as pointers.
  std::vector<DeviceAddress> publish_addresses();
  bool is_published() const { return (parent_ ? *parent_ : *this).published_; }

 private:
  // Members are destroyed last to first. So the destructor callbacks, which may free the host
  // memory, run after the storage has stopped using it.
  Ref<Context> context_;
  Ref<Buffer> parent_;
  DestructorCallbacks destructor_callbacks_;
  std::unique_ptr<Storage> storage_;
  cl_mem_flags flags_;
  ByteRange window_;
  std::vector<cl_mem_properties> properties_;
  std::unique_ptr<Link> link_;
  std::atomic<bool> published_ = false;
  WeakRef<Buffer>::Anchor anchor_{*this};
};

}  // namespace clutch
