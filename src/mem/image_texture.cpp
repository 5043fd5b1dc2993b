#include "mem/image_texture.h"

#include <utility>

#include "base/error.h"
#include "mem/image.h"

namespace clutch {
namespace {

/// A copy is never evicted, so none is made that would leave less than this share of memory free.
constexpr std::uint64_t spare_share = 2;

bool take_for_copy(MemoryBudget& budget, std::uint64_t size) {
  return budget.used() + size <= budget.limit() / spare_share && budget.take(size);
}

}  // namespace

bool ImageTexture::suits(const Image& image, const Device& device) {
  const ImageShape& shape = image.shape();
  return device.properties().has_textures &&
         (shape.type == CL_MEM_OBJECT_IMAGE2D || shape.type == CL_MEM_OBJECT_IMAGE3D) &&
         texture_format(shape.format).has_value();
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
    if (!take_for_copy(device.budget(), shape.extent().bytes())) return;
    copy_size_ = shape.extent().bytes();
    source.depth = shape.slices;
    original_ = ByteRange{0, shape.span()}.shifted(source.address);
  }
  try {
    texture_ = device.driver().make_texture(source);
  } catch (const Error&) {
    report_exception("making a texture");
  }
  if (texture_ && texture_->handle() > UINT16_MAX) texture_.reset();
  if (!texture_) device.budget().give_back(std::exchange(copy_size_, 0));
  if (is_copy()) device.account(MemoryKind::device).allocated(copy_size_);
}

ImageTexture::~ImageTexture() {
  if (!is_copy()) return;
  try {
    if (refreshed_) wipe();
  } catch (...) {
    report_exception("wiping a texture");
  }
  texture_.reset();
  device_.budget().give_back(copy_size_);
  device_.account(MemoryKind::device).freed(copy_size_);
}

/// Like all memory that goes back to the driver. The zeros pass through the image's own memory,
/// which a 3D image shares with nothing.
void ImageTexture::wipe() {
  const Stream stream = device_.streams().take();
  device_.driver().set(stream.get(), original_.begin, 0, 1, original_.size());
  try {
    texture_->refresh(stream.get());
  } catch (...) {
    // The zeros must still land before the memory has a new owner.
    report_exception("wiping a texture");
  }
  device_.fences().record(stream.get())->wait();
}

void ImageTexture::prepare(StreamHandle stream) {
  if (!refreshed_ || writes_seen_ != storage_.writes) {
    texture_->refresh(stream);
    refreshed_ = device_.fences().record(stream);
    refreshed_on_ = stream;
    // A write on another stream may land after this copy, so then the next launch copies again.
    const bool ordered = storage_.writing.count(stream) == storage_.writing.size();
    writes_seen_ = storage_.writes - (ordered ? 0 : 1);
  } else if (stream != refreshed_on_) {
    device_.driver().wait(stream, refreshed_->handle());
  }
}

}  // namespace clutch
