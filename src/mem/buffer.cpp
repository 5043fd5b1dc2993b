#include "mem/buffer.h"

#include <utility>

namespace clutch {
namespace {

AllocMode mode_for(cl_mem_flags flags) {
  if (flags & CL_MEM_USE_HOST_PTR) return AllocMode::use_host_ptr;
  if (flags & CL_MEM_ALLOC_HOST_PTR) return AllocMode::alloc_host_ptr;
  return flags & CL_MEM_COPY_HOST_PTR ? AllocMode::copy_in : AllocMode::classic;
}

}  // namespace

Buffer::Buffer(Context& context, cl_mem_flags flags, std::uint64_t size, void* host_ptr,
               std::vector<cl_mem_properties> properties)
    : Object(object_kind),
      context_(context),
      storage_(std::make_unique<Storage>(context, mode_for(flags), size, host_ptr)),
      flags_(flags),
      window_{0, size},
      properties_(std::move(properties)) {}

Buffer::Buffer(Buffer& parent, cl_mem_flags flags, ByteRange window,
               std::vector<cl_mem_properties> properties)
    : Object(object_kind),
      context_(parent.context_),
      parent_(parent),
      flags_(flags),
      window_(window),
      properties_(std::move(properties)) {}

Buffer::~Buffer() { storage().mappings().remove_all(*this); }

}  // namespace clutch
