#include "mem/buffer.h"

#include <utility>

namespace clutch {

AllocMode Buffer::mode_for(cl_mem_flags flags) {
  if (flags & CL_MEM_USE_HOST_PTR) return AllocMode::use_host_ptr;
  if (flags & CL_MEM_ALLOC_HOST_PTR) return AllocMode::alloc_host_ptr;
  return flags & CL_MEM_COPY_HOST_PTR ? AllocMode::copy_in : AllocMode::classic;
}

Buffer::Buffer(Context& context, cl_mem_flags flags, std::uint64_t size, void* host_ptr,
               std::vector<cl_mem_properties> properties)
    : Buffer(context, flags, mode_for(flags), size, host_ptr, std::move(properties)) {}

Buffer::Buffer(Context& context, cl_mem_flags flags, AllocMode mode, std::uint64_t size,
               void* host_ptr, std::vector<cl_mem_properties> properties)
    : Object(object_kind),
      context_(context),
      storage_(std::make_unique<Storage>(context, mode, size, host_ptr)),
      flags_(flags),
      window_{0, size},
      properties_(std::move(properties)) {}

Buffer::Buffer(Context& context, cl_mem_flags flags, std::shared_ptr<Allocation> allocation,
               ByteRange bytes, std::vector<cl_mem_properties> properties)
    : Object(object_kind),
      context_(context),
      storage_(std::make_unique<Storage>(context, mode_for(flags), std::move(allocation), bytes)),
      flags_(flags),
      window_{0, bytes.size()},
      properties_(std::move(properties)) {}

Buffer::Buffer(Buffer& parent, cl_mem_flags flags, ByteRange window,
               std::vector<cl_mem_properties> properties)
    : Object(object_kind),
      context_(parent.context_),
      parent_(parent),
      flags_(flags),
      window_(window),
      properties_(std::move(properties)) {}

Buffer::~Buffer() {
  storage().mappings().remove_all(*this);
  if (!published_) return;
  for (Device* device : context_->devices()) {
    storage_->memory().pointers().withdraw(address_on(*device));
  }
}

std::vector<DeviceAddress> Buffer::publish_addresses() {
  std::vector<DeviceAddress> addresses;
  for (Device* device : context_->devices()) {
    addresses.push_back(allocation() ? fixed_address() : address_on(*device));
  }
  if (allocation()) return addresses;
  Buffer& root = parent_ ? *parent_ : *this;
  root.published_ = true;
  for (const DeviceAddress address : addresses) {
    storage().memory().pointers().publish(root, address - window_.begin);
  }
  return addresses;
}

}  // namespace clutch
