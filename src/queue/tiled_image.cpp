#include "queue/tiled_image.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "device/put_off.h"
#include "queue/context_queues.h"

namespace clutch {
namespace {

using Images = std::vector<TiledImage*>;

void add_once(Images& images, TiledImage* image) {
  if (image && std::ranges::count(images, image) == 0) images.push_back(image);
}

Images tiled_among(std::span<Buffer* const> objects) {
  Images images;
  for (const Buffer* each : objects) add_once(images, TiledImage::of(*each));
  return images;
}

std::shared_ptr<ImportedImage> import_tiles(const Image& image, Device& device, Descriptor file) {
  const ImageShape& shape = image.shape();
  // Vulkan's depth formats have layouts of their own, which CUDA cannot be told of.
  require(shape.format.image_channel_order != CL_DEPTH, CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "a depth image with optimal tiling cannot be imported");
  image.context().part<ContextMemory>().require_not_reset();
  const TiledShape tiled{.texels = shape.texels(),
                         .channels = channel_count(shape.format),
                         .has_height = shape.has_height(),
                         .has_slices = shape.has_slices(),
                         .is_array = shape.is_array()};
  return destroyed_when_idle(image.context().lease_of(device),
                             device.driver().importer()->import_image(std::move(file), tiled));
}

/// Copies whole images from Vulkan's tiles to their own storage, or back.
class CopyTiles final : public Operation {
 public:
  enum class Direction : bool { in, out };

  CopyTiles(Direction direction, const Images& images) : copies_in_(direction == Direction::in) {
    for (const TiledImage* each : images) {
      Image& image = each->image();
      copies_.push_back({&each->tiles(), image.address_on(each->device())});
      accesses.push_back({image, image.window(), &each->device(), !copies_in_, copies_in_});
      bytes_ += image.shape().extent().bytes();
    }
  }

  Route route(const Situation& /*situation*/) override {
    return copies_.empty() ? Route::none : Route::stream;
  }
  void issue(StreamHandle stream) override {
    for (const auto& [tiles, address] : copies_) {
      copies_in_ ? tiles->read(stream, address) : tiles->write(stream, address);
    }
  }
  Description describe() const override {
    if (copies_.empty()) return {};
    return {"transfer", copies_in_ ? "Vulkan to device" : "device to Vulkan", bytes_};
  }

 private:
  const bool copies_in_;
  /// `accesses` keeps the images of these copies alive.
  std::vector<std::pair<ImportedImage*, DeviceAddress>> copies_;
  std::uint64_t bytes_ = 0;
};

/// Adds the images' unfinished releases to the wait list, and returns references that keep those
/// events alive. A release's copy out and the next copy in use the same memory, so they must not
/// overlap. Applications leave the two unordered, because that is harmless on a driver that makes
/// no copies.
std::vector<Ref<Event>> follow_releases(const Images& images, std::vector<Event*>& wait_list) {
  std::vector<Ref<Event>> releases;
  for (const TiledImage* each : images) {
    if (Ref<Event> release = each->release_in_progress()) {
      wait_list.push_back(releases.emplace_back(std::move(release)).get());
    }
  }
  return releases;
}

}  // namespace

TiledImage* TiledImage::of(const Buffer& memory) {
  return as_image(memory) ? dynamic_cast<TiledImage*>(import_link(memory)) : nullptr;
}

TiledImage::TiledImage(Image& image, Device& device, Descriptor file)
    : ImportLink(device),
      image_(image),
      queues_(image.context().part<ContextQueues>()),
      tiles_(import_tiles(image, device, std::move(file))) {
  queues_.note_tiled_image();
}

bool TiledImage::is_changed() const {
  const Lock lock(mutex_);
  return state_ == State::changed;
}

Ref<Event> TiledImage::release_in_progress() const {
  const Lock lock(mutex_);
  return last_release_ && !last_release_->has_ended() ? last_release_ : nullptr;
}

void TiledImage::note_acquire() {
  const Lock lock(mutex_);
  state_ = State::acquired;
  waits_at_acquire_ = queues_.external_waits();
}

void TiledImage::note_release(Event& release) {
  // An event may be the last owner of its queue, so the old event must outlive the lock.
  Ref<Event> event(release);
  const Lock lock(mutex_);
  state_ = State::released;
  std::swap(last_release_, event);
}

bool TiledImage::note_use(bool writes) {
  {
    const Lock lock(mutex_);
    if (state_ == State::released) return false;
    if (writes) state_ = State::changed;
    if (waits_at_acquire_ == queues_.external_waits() || std::exchange(has_warned_, true)) {
      return true;
    }
  }
  constexpr const char* warning =
      "an imported image has stayed acquired across a wait for an external semaphore, so it lacks "
      "whatever Vulkan has written to it since the acquire";
  log(LogLevel::error, "{}", warning);
  image_.context().report(warning);
  return true;
}

Ref<Event> acquire_imported(Queue& queue, std::span<Buffer* const> objects,
                            std::span<Event* const> wait_list, bool wants_event) {
  const Images images = tiled_among(objects);
  require(std::ranges::none_of(images, &TiledImage::is_changed), CL_INVALID_OPERATION,
          "an image is acquired already, and only a release gives Vulkan what was written to it");
  auto work = std::make_unique<CopyTiles>(CopyTiles::Direction::in, images);
  // Linear memory needs no copy, because kernels use it directly. But Vulkan may have written that
  // memory, so a 3D image counts as written, and its texture is refreshed.
  for (Buffer* each : objects) {
    if (is_volume(*each) && !TiledImage::of(*each)) {
      work->accesses.push_back({*each, each->window(), &queue.device(), true, true});
    }
  }
  std::vector<Event*> awaited(wait_list.begin(), wait_list.end());
  const std::vector<Ref<Event>> releases = follow_releases(images, awaited);
  Ref<Event> event = queue.submit(
      {CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, std::move(work), awaited, wants_event});
  for (TiledImage* each : images) each->note_acquire();
  return event;
}

Ref<Event> release_imported(Queue& queue, std::span<Buffer* const> objects,
                            std::span<Event* const> wait_list, bool wants_event) {
  const Images images = tiled_among(objects);
  Images changed;
  std::ranges::copy_if(images, std::back_inserter(changed), &TiledImage::is_changed);
  Ref<Event> event = queue.submit({CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR,
                                   std::make_unique<CopyTiles>(CopyTiles::Direction::out, changed),
                                   wait_list, wants_event || !images.empty()});
  for (TiledImage* each : images) each->note_release(*event);
  return event;
}

PartsWithTiledCopies::PartsWithTiledCopies(Device& device, std::span<Submission> parts) {
  const cl_command_type type = parts.back().type;
  if (type == CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR ||
      type == CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR) {
    return;
  }
  // An image that is only written is copied in too, as the command may write just a part of it.
  Images used;
  Images written;
  const auto visit = [&](const Buffer& buffer, bool /*reads*/, bool writes) {
    TiledImage* image = TiledImage::of(buffer);
    if (!image) return;
    require(&image->device() == &device, CL_INVALID_OPERATION,
            "an image was imported for another device than the queue's");
    if (image->note_use(writes)) return;
    add_once(used, image);
    if (writes) add_once(written, image);
  };
  for (const Submission& part : parts) part.operation->visit_buffers(std::ref(visit));
  if (used.empty()) return;

  wait_list_.assign(parts.front().wait_list.begin(), parts.front().wait_list.end());
  releases_ = follow_releases(used, wait_list_);
  const bool wants_event = parts.back().wants_event;
  parts_.push_back(
      {type, std::make_unique<CopyTiles>(CopyTiles::Direction::in, used), wait_list_, wants_event});
  std::ranges::move(parts, std::back_inserter(parts_));
  if (written.empty()) return;
  const bool blocking = std::exchange(parts_.back().blocking, false);
  parts_.push_back({.type = type,
                    .operation = std::make_unique<CopyTiles>(CopyTiles::Direction::out, written),
                    .wants_event = wants_event,
                    .blocking = blocking});
}

}  // namespace clutch
