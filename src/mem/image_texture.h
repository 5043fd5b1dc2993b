#pragma once

#include <cstdint>
#include <memory>

#include "base/mutex.h"
#include "device/device.h"
#include "device/texture.h"
#include "mem/byte_range.h"

namespace clutch {

class Image;
class Storage;
struct ImageShape;

/// An image's texture on one device. The image owns it.
class ImageTexture {
 public:
  /// Whether the image's type, format and size allow a texture. The amount of free memory must not
  /// decide this, because a texture's results differ from the software filter's.
  static bool suits(const ImageShape& shape, const Device& device);

  /// If the hardware cannot take the image's layout, the object converts to false. Throws
  /// CL_MEM_OBJECT_ALLOCATION_FAILURE if memory is short.
  ImageTexture(const Image& image, Device& device);
  ~ImageTexture();
  ImageTexture(const ImageTexture&) = delete;
  ImageTexture& operator=(const ImageTexture&) = delete;

  Device& device() const { return device_; }
  explicit operator bool() const { return texture_ != nullptr; }
  /// The handle is small enough to fit in an ImageDescriptor together with a Specialization.
  std::uint32_t handle() const { return texture_->handle(); }

  /// Whether the texture holds its own copy of the texels, and so needs prepare().
  bool is_copy() const { return copy_size_ != 0; }
  /// Brings the copy up to date for the stream's later work.
  void prepare(StreamHandle stream);

 private:
  void make(const TextureSource& source);
  void wipe();

  Device& device_;
  Storage& storage_;
  std::unique_ptr<Texture> texture_;
  std::uint64_t copy_size_ = 0;
  /// The device memory that the texture is a copy of.
  ByteRange original_;
  /// Several queues may launch kernels with the texture at once. This lock comes after a queue's.
  Mutex mutex_;
  /// The fence after the latest refresh, its stream, and the number of writes that it included.
  Ref<Fence> refreshed_ CLUTCH_GUARDED_BY(mutex_);
  StreamHandle refreshed_on_ CLUTCH_GUARDED_BY(mutex_) = nullptr;
  std::uint64_t writes_seen_ CLUTCH_GUARDED_BY(mutex_) = 0;
};

}  // namespace clutch
