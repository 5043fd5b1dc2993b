#include "mem/image_texture.h"

#include <algorithm>
#include <utility>

#include "base/align.h"
#include "base/error.h"
#include "mem/context_memory.h"
#include "mem/image.h"

namespace clutch {
namespace {

/// A 3D image gets a texture only if the copy takes at most a quarter of the device's memory.
constexpr std::uint64_t largest_copy_share = 4;

/// Every GPU since Fermi takes 2D textures with rows of up to this many bytes.
constexpr std::uint64_t largest_row_pitch = mebibyte - 32;

constexpr std::uint64_t handle_limit = std::uint64_t{1} << (16 + 32 - texture_high_shift);

}  // namespace

bool ImageTexture::suits(const ImageShape& shape, const Device& device) {
  if (!device.properties().has_textures || !texture_format(shape.format)) return false;
  if (shape.type == CL_MEM_OBJECT_IMAGE3D) {
    const std::uint64_t side = std::max({shape.width, shape.height, shape.slices});
    return side <= device.properties().max_texture_3d_side &&
           shape.extent().bytes() <= device.memory_size() / largest_copy_share;
  }
  return shape.type == CL_MEM_OBJECT_IMAGE2D && shape.row_pitch <= largest_row_pitch;
}

ImageTexture::ImageTexture(const Image& image, Device& device)
    : device_(device), storage_(image.storage()) {
  const ImageShape& shape = image.shape();
  TextureSource source = texture_format(shape.format).value_or(TextureSource{});
  source.address = image.address_on(device);
  source.width = shape.width;
  source.height = shape.height;
  source.row_pitch = shape.row_pitch;
  source.slice_pitch = shape.slice_pitch;
  if (shape.type == CL_MEM_OBJECT_IMAGE3D) {
    copy_size_ = shape.extent().bytes();
    source.depth = shape.slices;
    original_ = ByteRange{0, shape.span()}.shifted(source.address);
  }
  try {
    make(source);
  } catch (const Error& error) {
    if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
    // Allocate and drop a block of the copy's size. That makes room as it would for a buffer, or
    // throws.
    if (is_copy()) image.context().part<ContextMemory>().allocate_device(device, copy_size_);
    device.make_room();
    make(source);
  }
}

void ImageTexture::make(const TextureSource& source) {
  MemoryBudget& budget = device_.budget();
  require(budget.take(copy_size_), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "filtering a 3D image needs a copy of its {} bytes, and {} of the device's {} are in use",
          copy_size_, budget.used(), budget.limit());
  try {
    texture_ = device_.driver().make_texture(source);
    require(!texture_ || texture_->handle() < handle_limit, CL_OUT_OF_RESOURCES,
            "the device has too many textures");
  } catch (...) {
    budget.give_back(copy_size_);
    throw;
  }
  if (!texture_) budget.give_back(std::exchange(copy_size_, 0));
  if (is_copy()) device_.account(MemoryKind::device).allocated(copy_size_);
}

ImageTexture::~ImageTexture() {
  if (!is_copy()) return;
  try {
    // Skip the wipe for imported memory, because the zeros would overwrite what Vulkan still owns.
    if (refreshed_ && !storage_.allocation()) wipe();
  } catch (...) {
    report_exception("wiping a texture");
  }
  device_.account(MemoryKind::device).freed(copy_size_);
  // Destroying the copy waits for every running kernel.
  device_.idle_work().free([texture = std::shared_ptr(std::move(texture_)), size = copy_size_,
                            lease = DeviceLease(device_)](bool /*is_idle*/) mutable {
    texture.reset();
    lease.device().budget().give_back(size);
  });
}

/// Zeroes the copy, as is done for all memory that goes back to the driver. The zeros pass through
/// the image's own memory, which a 3D image shares with no other object.
void ImageTexture::wipe() {
  storage_.memory().require_not_reset();
  const Stream stream = device_.streams().take();
  device_.driver().set(stream.get(), original_.begin, 0, 1, original_.size());
  try {
    texture_->refresh(stream.get());
  } catch (...) {
    // Carry on and wait, because the zeros must be written before the memory has a new owner.
    report_exception("wiping a texture");
  }
  device_.fences().record(stream.get())->wait();
}

void ImageTexture::prepare(StreamHandle stream) {
  const Lock lock(mutex_);
  const Residency::Version version = storage_.residency().version_on(stream);
  if (!refreshed_ || writes_seen_ != version.writes) {
    texture_->refresh(stream);
    refreshed_ = device_.fences().record(stream);
    refreshed_on_ = stream;
    // A write on another stream may land after this copy, so then the next launch copies again.
    writes_seen_ = version.writes - (version.is_ordered ? 0 : 1);
  } else if (stream != refreshed_on_) {
    device_.driver().wait(stream, refreshed_->handle());
  }
}

}  // namespace clutch
