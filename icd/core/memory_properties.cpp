#include "core/memory_properties.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <set>
#include <utility>

#include "boundary/arguments.h"
#include "mem/imported.h"
#include "queue/tiled_image.h"

namespace clutch::api {

MemoryProperties::MemoryProperties(Context& context, const cl_mem_properties* list, Of object)
    : context_(context) {
  if (!list) return;
  std::set<cl_mem_properties> names;
  std::set<Device*> devices;
  const cl_mem_properties* next = list;
  while (*next != 0) {
    const cl_mem_properties name = *next++;
    require(names.insert(name).second, CL_INVALID_PROPERTY, "the property {:#x} is repeated", name);
    if (name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && object == Of::buffer) {
      require(*next <= CL_TRUE, CL_INVALID_PROPERTY, "the property {:#x} is not a cl_bool", name);
    } else if (name == CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR && may_import(context)) {
      descriptor_ = GivenDescriptor(*next);
    } else {
      require(name == CL_MEM_DEVICE_HANDLE_LIST_KHR && may_import(context), CL_INVALID_PROPERTY,
              "{:#x} is not a property that such an object can have here", name);
      for (; *next != CL_MEM_DEVICE_HANDLE_LIST_END_KHR; ++next) {
        devices.insert(&unwrap_device(reinterpret_cast<cl_device_id>(*next), context.devices()));
      }
      require(!devices.empty(), CL_INVALID_PROPERTY, "the list of devices is empty");
    }
    ++next;
  }
  list_.assign(list, next + 1);
  const bool has_descriptor = names.contains(CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
  require(has_descriptor || devices.empty(), CL_INVALID_PROPERTY,
          "CL_MEM_DEVICE_HANDLE_LIST_KHR goes only with memory to import");
  if (!has_descriptor) return;
  if (devices.empty()) devices.insert(context.devices().begin(), context.devices().end());
  device_ = *devices.begin();
  require(devices.size() == 1, CL_INVALID_DEVICE,
          "only the GPU that exported memory can import it: CL_MEM_DEVICE_HANDLE_LIST_KHR must "
          "name that one alone");
  require(device_->properties().imports_descriptors, CL_INVALID_DEVICE, "{} cannot import memory",
          device_->properties().name);
}

void MemoryProperties::check_import(cl_mem_flags flags, const void* host_ptr) {
  require((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == 0,
          CL_INVALID_VALUE, "imported memory has no host memory, but the flags are {:#x}", flags);
  require(host_ptr == nullptr, CL_INVALID_HOST_PTR, "host_ptr does not go with imported memory");
}

std::shared_ptr<Allocation> MemoryProperties::import(std::uint64_t size) const {
  return import_allocation(context_, *device_, descriptor_.duplicate(), size);
}

cl_mem MemoryProperties::finish_import(const Ref<Buffer>& object) const {
  return finish(object, std::make_unique<ImportLink>(*device_));
}

cl_mem MemoryProperties::import_tiled(const Ref<Image>& image) const {
  return finish(image, std::make_unique<TiledImage>(*image, *device_, descriptor_.duplicate()));
}

cl_mem MemoryProperties::finish(const Ref<Buffer>& object,
                                std::unique_ptr<Buffer::Link> link) const {
  object->set_link(std::move(link));
  cl_mem handle = hand_over(object);
  descriptor_.close();
  return handle;
}

}  // namespace clutch::api
