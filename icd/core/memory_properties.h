#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "boundary/given_descriptor.h"
#include "mem/image.h"

namespace clutch::api {

/// The properties of a new buffer or image, checked.
class MemoryProperties {
 public:
  enum class Of : bool { buffer, image };

  MemoryProperties(Context& context, const cl_mem_properties* list, Of object);

  /// As the application gave them.
  const std::vector<cl_mem_properties>& list() const { return list_; }
  /// Whether they name memory to import. The rest is for those that do.
  bool imports() const { return device_ != nullptr; }

  /// Takes the place of check_host_pointer().
  static void check_import(cl_mem_flags flags, const void* host_ptr);
  std::shared_ptr<Allocation> import(std::uint64_t size) const;
  /// Hands over an object that was made from that allocation, and closes the descriptor.
  cl_mem finish_import(const Ref<Buffer>& object) const;
  /// The same for an image with storage of its own, whose texels Vulkan has in optimal tiling.
  cl_mem import_tiled(const Ref<Image>& image) const;

 private:
  cl_mem finish(const Ref<Buffer>& object, std::unique_ptr<Buffer::Link> link) const;

  Context& context_;
  std::vector<cl_mem_properties> list_;
  GivenDescriptor descriptor_{CL_ULONG_MAX};
  Device* device_ = nullptr;
};

}  // namespace clutch::api
