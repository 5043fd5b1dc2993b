#include "device/doorbells.h"

#include "device/put_off.h"

namespace clutch {

StreamHandle Doorbells::of(Device& device) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Stream>& stream = streams_[&device];
  if (!stream) {
    stream = destroyed_when_idle(context_.lease_of(device),
                                 std::make_unique<Stream>(device.streams().take()));
  }
  return stream->get();
}

}  // namespace clutch
