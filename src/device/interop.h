#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/descriptor.h"
#include "device/driver.h"

/// The interfaces through which a back end shares with graphics APIs. They follow the rules of
/// Driver. The objects here must outlive the work that uses them, and destroying one may wait for
/// the whole device.
namespace clutch {

/// The size of an image, and the layout of its linear copy in the device's memory.
struct Texels {
  std::uint32_t texel_size = 1;
  /// In texels.
  std::uint64_t width = 0;
  std::uint64_t height = 1;
  std::uint64_t slices = 1;
  /// In bytes.
  std::uint64_t row_pitch = 0;
  std::uint64_t slice_pitch = 0;

  std::uint64_t row_size() const { return width * texel_size; }
};

/// An OpenGL buffer, or one level of an OpenGL image, and its copy in the device's memory.
struct GlCopy {
  /// The target to which an OpenGL image is bound, or zero for a buffer.
  std::uint32_t target = 0;
  std::uint32_t name = 0;
  /// Where the bytes start in a buffer.
  std::uint64_t offset = 0;
  std::uint32_t level = 0;
  /// The face of a cube map.
  std::uint32_t first_layer = 0;
  /// Whether the slices are the depth of a 3D texture, and not layers.
  bool is_volume = false;
  /// Whether the object is a 2D image that is neither a layer nor a face.
  bool is_flat = false;
  /// A buffer is one row of bytes.
  Texels texels;
};

/// An OpenGL object that is registered with a device. The resource must be unmapped before
/// it is destroyed.
class GlResource {
 public:
  virtual ~GlResource() = default;
  /// read() and write() copy the whole object, which must be mapped. They throw if the object's
  /// size or format differs from the one that it was registered with.
  virtual void read(StreamHandle stream, DeviceAddress to) = 0;
  virtual void write(StreamHandle stream, DeviceAddress from) = 0;
  /// Waits for the copies that unregister() would not wait for. The caller needs no OpenGL context.
  virtual void wait_for_copies() = 0;
  /// Ends the registration now, which is the part of the destructor's work that OpenGL can see. The
  /// resource must never be mapped again.
  virtual void unregister() noexcept = 0;
};

/// A thread that uses a GlInterop or a GlResource must have a current OpenGL context from the
/// objects' share group.
class GlInterop {
 public:
  /// Whether the current OpenGL context runs on this device.
  virtual bool runs_current_context() = 0;
  virtual std::unique_ptr<GlResource> register_object(const GlCopy& object) = 0;
  /// The stream's later work follows the context's earlier commands.
  virtual void map(StreamHandle stream, std::span<GlResource* const> resources) = 0;
  /// The context's later commands follow the stream's earlier work.
  virtual void unmap(StreamHandle stream, std::span<GlResource* const> resources) = 0;

 protected:
  ~GlInterop() = default;
};

class ImportedMemory {
 public:
  virtual ~ImportedMemory() = default;
  virtual DeviceAddress address() const = 0;
};

struct TiledShape {
  Texels texels;
  std::uint32_t channels;
  bool has_height;
  bool has_slices;
  /// Whether the slices are layers, and not the depth of a volume.
  bool is_array;
};

/// An image in the device's own layout, which only copies can reach.
class ImportedImage {
 public:
  virtual ~ImportedImage() = default;
  /// read() and write() copy the whole image.
  virtual void read(StreamHandle stream, DeviceAddress to) = 0;
  virtual void write(StreamHandle stream, DeviceAddress from) = 0;
};

/// A binary semaphore.
class ImportedSemaphore {
 public:
  virtual ~ImportedSemaphore() = default;
  virtual void signal(StreamHandle stream) = 0;
  /// OpenCL or the other API must have submitted the matching signal already.
  virtual void wait(StreamHandle stream) = 0;
  /// Says that a wait for Vulkan's signal will come soon. A GPU needs about 0.2 ms to turn from
  /// Vulkan's work, and begins only when a stream has work, so this gives `doorbell` the least that
  /// serves. It never blocks, and the signal need not have been submitted.
  virtual void expect_wait(StreamHandle doorbell) = 0;
};

/// Imports what Vulkan has exported as an opaque file descriptor. Each function throws
/// CL_INVALID_VALUE if the device refuses the descriptor.
class Importer {
 public:
  /// Imports the first `size` bytes of the memory.
  virtual std::unique_ptr<ImportedMemory> import_memory(Descriptor file, std::uint64_t size) = 0;
  /// Imports an image with optimal tiling, which starts at the memory's first byte.
  virtual std::unique_ptr<ImportedImage> import_image(Descriptor file, const TiledShape& shape) = 0;
  virtual std::unique_ptr<ImportedSemaphore> import_semaphore(Descriptor file) = 0;

 protected:
  ~Importer() = default;
};

}  // namespace clutch
