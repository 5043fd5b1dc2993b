#include "queue/ops/application_work.h"

#include "base/error.h"

namespace clutch {

NativeWork::NativeWork(Device& device, std::span<Buffer* const> buffers, Function function)
    : device_(device), function_(std::move(function)) {
  calls_application = true;
  borrows_stream = device.properties().is_gpu();
  for (Buffer* buffer : buffers) {
    pointers_.push_back(host_pointer(buffer->address_on(device)));
    accesses.push_back({*buffer, buffer->window(), &device, true, buffer->kernels_may_write()});
  }
}

void NativeWork::run_application(StreamHandle stream) {
  device_.driver().run_as_current([&] {
    const cl_int code = function_(stream, pointers_.data());
    // Only a negative status can stand for a failed command.
    require(code == CL_SUCCESS, code < 0 ? code : CL_INVALID_OPERATION,
            "the application's native work returned {}", code);
  });
}

}  // namespace clutch
