#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "boundary/given_descriptor.h"
#include "mem/image.h"

namespace clutch::api {

/// The checked properties of a new buffer or image.
class MemoryProperties {
 public:
  enum class Of : bool { buffer, image };

  MemoryProperties(Context& context, const cl_mem_properties* list, Of object);

  /// The properties as the application gave them.
  const std::vector<cl_mem_properties>& list() const { return list_; }
  /// Whether the properties name memory to import. The functions below apply only if they do.
  bool imports() const { return device_ != nullptr; }

  /// Replaces check_host_pointer() for imported memory.
  static void check_import(cl_mem_flags flags, const void* host_ptr);
  std::shared_ptr<Allocation> import(std::uint64_t size) const;
  /// Returns the handle of an object that was made from import()'s allocation, and closes the
  /// application's descriptor.
  cl_mem finish_import(const Ref<Buffer>& object) const;
  /// Like finish_import(), for an image that Vulkan keeps in optimal tiling. Such an image has
  /// storage of its own.
  cl_mem import_tiled(const Ref<Image>& image) const;

 private:
  cl_mem finish(const Ref<Buffer>& object, std::unique_ptr<Buffer::Link> link) const;

  Context& context_;
  std::vector<cl_mem_properties> list_;
  GivenDescriptor descriptor_{CL_ULONG_MAX};
  Device* device_ = nullptr;
};

}  // namespace clutch::api
