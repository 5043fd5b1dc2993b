#pragma once

#include <algorithm>
#include <atomic>
#include <future>

#include "support/commands.h"

namespace clutch::test {

/// Checks all that must follow a kernel's fault, which spoils the device for the rest of the
/// process. `launch(fixture, queue, buffer, after, event)` enqueues such a kernel.
template <class Launch>
void check_kernel_fault(Launch launch) {
  static std::atomic<unsigned> reports = 0;
  Fixture fixture;
  const auto on_error = [](const char*, const void*, std::size_t, void*) { ++reports; };
  fixture.context =
      Context(create(clCreateContext, nullptr, 1, &fixture.device, +on_error, nullptr));
  const Queue queue = fixture.make_queue();
  const Queue other = fixture.make_queue();
  const Buffer buffer = fixture.upload(Bytes(64, 1));
  const Event gate(create(clCreateUserEvent, fixture.context));
  Event faulty;
  launch(fixture, queue, buffer, gate, faulty);
  const Event behind = fill(queue, buffer, 2);
  const Event across = fill(other, buffer, 3, behind);
  const auto await = [](const Event& event) {
    return std::async(std::launch::async, clWaitForEvents, 1, event.address());
  };
  std::array waiters{await(faulty), await(behind), await(across)};
  ok(clSetUserEventStatus(gate, CL_COMPLETE));

  for (auto& waiter : waiters) CHECK(waiter.get() == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  CHECK(std::max({status_of(faulty), status_of(behind), status_of(across)}) < 0);
  CHECK(eventually([] { return reports > 0; }));
  Bytes bytes(64);
  for (cl_command_queue reader : {queue.get(), queue.get(), other.get()}) {
    CHECK(clEnqueueReadBuffer(reader, buffer, CL_TRUE, 0, 64, bytes.data(), 0, nullptr, nullptr) <
          0);
  }
}

}  // namespace clutch::test
