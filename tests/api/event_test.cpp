#include <algorithm>
#include <mutex>

#include "support/commands.h"

namespace clutch::test {
namespace {

/// Notes the status that each callback is told.
struct Told {
  void listen(cl_event event) {
    for (const cl_int status : {CL_COMPLETE, CL_RUNNING, CL_SUBMITTED}) {
      ok(clSetEventCallback(event, status, note, this));
    }
  }

  std::vector<cl_int> statuses() {
    const std::lock_guard lock(mutex);
    return heard;
  }

  static void CL_CALLBACK note(cl_event /*event*/, cl_int status, void* data) {
    Told& told = *static_cast<Told*>(data);
    const std::lock_guard lock(told.mutex);
    told.heard.push_back(status);
  }

  std::mutex mutex;
  std::vector<cl_int> heard;
};

TEST_CASE_METHOD(Fixture, "A user event holds back a write, which then takes the newest bytes") {
  const std::size_t size = GENERATE(8, 1'000'000);
  const Buffer buffer = make_buffer(size);
  const Event gate(create(clCreateUserEvent, context));
  Bytes host(size, 1);
  Event written;
  ok(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, host.data(), 1, gate.address(),
                          written.out()));
  ok(clFlush(queue));
  CHECK(status_of(written) == CL_QUEUED);
  std::ranges::fill(host, 2);
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK((read<std::uint8_t>(buffer) == host));
}

TEST_CASE_METHOD(Fixture, "A failed event fails its dependents without running them") {
  const Buffer buffer = upload(Bytes(64, 1));
  const Queue other = make_queue(0, devices.back());
  const Event gate(create(clCreateUserEvent, context));
  const Event direct = fill(queue, buffer, 2, gate);
  const Event behind = fill(queue, buffer, 3);
  const Event elsewhere = fill(other, buffer, 4, direct);
  ok(clSetUserEventStatus(gate, -42));

  CHECK(clWaitForEvents(1, elsewhere.address()) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  CHECK(status_of(gate) == -42);
  for (const Event* event : {&direct, &behind, &elsewhere}) CHECK(status_of(*event) < 0);
  std::uint8_t byte = 0;
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1, &byte, 1, gate.address(), nullptr) ==
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  // The queue goes on working, and nothing was written.
  CHECK(clFinish(queue) == CL_SUCCESS);
  CHECK(read<std::uint8_t>(buffer) == Bytes(64, 1));
}

TEST_CASE_METHOD(Fixture, "A failed command keeps its place in an in-order queue") {
  const Buffer buffer = upload(Bytes(64, 1));
  const Event slow(create(clCreateUserEvent, context));
  const Event failing(create(clCreateUserEvent, context));
  fill(queue, buffer, 2, slow);
  fill(queue, buffer, 3, failing);
  ok(clSetUserEventStatus(failing, -1));
  const Event last = fill(queue, buffer, 4);
  CHECK(status_of(last) == CL_QUEUED);
  ok(clSetUserEventStatus(slow, CL_COMPLETE));
  CHECK(read<std::uint8_t>(buffer) == Bytes(64, 4));
}

TEST_CASE_METHOD(Fixture, "Callbacks fire once for each status though nobody flushes or waits") {
  const Buffer buffer = make_buffer(64);
  const Event gate(create(clCreateUserEvent, context));
  const cl_int outcome = GENERATE(CL_COMPLETE, -1);
  Told told;
  told.listen(fill(queue, buffer, 1, gate));
  queue.reset();
  CHECK(told.statuses().empty());
  ok(clSetUserEventStatus(gate, outcome));
  REQUIRE(eventually([&] { return told.statuses().size() == 3; }));
  const std::vector<cl_int> in_turn{CL_SUBMITTED, CL_RUNNING, CL_COMPLETE};
  const std::vector<cl_int> failed(3, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  CHECK(told.statuses() == (outcome == CL_COMPLETE ? in_turn : failed));
}

TEST_CASE_METHOD(Fixture, "A callback set after the end still fires") {
  const Event done = fill(queue, make_buffer(64), 1);
  ok(clFinish(queue));
  Told told;
  told.listen(done);
  CHECK(eventually([&] { return told.statuses().size() == 3; }));
}

TEST_CASE_METHOD(Fixture, "A callback may enqueue, and open a user event") {
  struct Next {
    cl_command_queue queue;
    cl_mem buffer;
    cl_event gate;
  };
  const Buffer buffer = make_buffer(64);
  const Event gate(create(clCreateUserEvent, context));
  Next next{queue, buffer, gate};
  const auto go_on = [](cl_event, cl_int, void* data) {
    const Next step = *static_cast<Next*>(data);
    fill(step.queue, step.buffer, 8);
    clSetUserEventStatus(step.gate, CL_COMPLETE);
  };
  ok(clSetEventCallback(fill(queue, buffer, 1), CL_COMPLETE, go_on, &next));
  ok(clWaitForEvents(1, gate.address()));
  CHECK(read<std::uint8_t>(buffer) == Bytes(64, 8));
}

TEST_CASE_METHOD(Fixture, "A chain of 100,000 parked commands ends without recursion") {
  const cl_int outcome = GENERATE(CL_COMPLETE, -1);
  const Event gate(create(clCreateUserEvent, context));
  ok(clEnqueueBarrierWithWaitList(queue, 1, gate.address(), nullptr));
  Event last;
  for (int count = 0; count < 100'000; ++count) {
    ok(clEnqueueMarkerWithWaitList(queue, 0, nullptr, last.out()));
  }
  ok(clSetUserEventStatus(gate, outcome));
  ok(clFinish(queue));
  CHECK((status_of(last) == CL_COMPLETE) == (outcome == CL_COMPLETE));
}

TEST_CASE_METHOD(Fixture, "Event calls that break a rule get its code") {
  const Event user(create(clCreateUserEvent, context));
  const Event command = fill(queue, make_buffer(4), 0);
  const Event foreign(create(clCreateUserEvent, Fixture().context));
  CHECK(clSetUserEventStatus(command, CL_COMPLETE) == CL_INVALID_EVENT);
  CHECK(clSetUserEventStatus(user, CL_RUNNING) == CL_INVALID_VALUE);
  CHECK(clSetUserEventStatus(user, CL_COMPLETE) == CL_SUCCESS);
  CHECK(clSetUserEventStatus(user, CL_COMPLETE) == CL_INVALID_OPERATION);
  CHECK(clSetEventCallback(command, CL_QUEUED, Told::note, nullptr) == CL_INVALID_VALUE);
  CHECK(clEnqueueMarkerWithWaitList(queue, 1, nullptr, nullptr) == CL_INVALID_EVENT_WAIT_LIST);
  CHECK(clEnqueueMarkerWithWaitList(queue, 1, Event().address(), nullptr) ==
        CL_INVALID_EVENT_WAIT_LIST);
  CHECK(clEnqueueMarkerWithWaitList(queue, 1, foreign.address(), nullptr) == CL_INVALID_CONTEXT);
}

}  // namespace
}  // namespace clutch::test
