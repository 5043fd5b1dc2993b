#include <algorithm>
#include <atomic>
#include <future>

#include "support/pointers.h"

namespace clutch::test {
namespace {

cl_ulong device_time(cl_device_id device) {
  cl_ulong on_device = 0;
  cl_ulong on_host = 0;
  ok(clGetDeviceAndHostTimer(device, &on_device, &on_host));
  return on_device;
}

cl_ulong time_of(cl_event event, cl_profiling_info name) {
  return info<cl_ulong>(clGetEventProfilingInfo, event, name);
}

TEST_CASE_METHOD(Fixture, "Each command's times are in order, on the device timer's clock") {
  const cl_mem_flags mode = GENERATE(from_range(allocation_modes));
  constexpr std::size_t size = 1 << 20;
  Bytes memory(size);
  Bytes host(size);
  const Buffer buffer = buffer_holding(*this, mode, memory.data(), size);
  const Kernel add = build_kernel(add_source);
  set_arguments(add, buffer, cl_uchar{1});
  const Queue timed = make_queue(CL_QUEUE_PROFILING_ENABLE);

  const cl_ulong before = device_time(device);
  std::vector<Event> events(6);
  ok(clEnqueueWriteBuffer(timed, buffer, CL_FALSE, 0, size, host.data(), 0, nullptr,
                          events[0].out()));
  ok(enqueue(timed, add, {{size}}, events[1].out()));
  ok(clEnqueueReadBuffer(timed, buffer, CL_FALSE, 0, 4, host.data(), 0, nullptr, events[2].out()));
  void* pointer = create(clEnqueueMapBuffer, timed, buffer, CL_FALSE, CL_MAP_WRITE, 0, size, 0,
                         nullptr, events[3].out());
  ok(clEnqueueUnmapMemObject(timed, buffer, pointer, 0, nullptr, events[4].out()));
  ok(clEnqueueMarkerWithWaitList(timed, 0, nullptr, events[5].out()));
  ok(clFinish(timed));
  const cl_ulong after = device_time(device);

  cl_ulong previous_end = before;
  for (const Event& event : events) {
    const std::vector<cl_ulong> times{before,
                                      time_of(event, CL_PROFILING_COMMAND_QUEUED),
                                      time_of(event, CL_PROFILING_COMMAND_SUBMIT),
                                      time_of(event, CL_PROFILING_COMMAND_START),
                                      time_of(event, CL_PROFILING_COMMAND_END),
                                      time_of(event, CL_PROFILING_COMMAND_COMPLETE),
                                      after};
    CAPTURE(mode, &event - events.data(), times);
    CHECK(std::ranges::is_sorted(times));
    CHECK(times[3] >= previous_end);
    previous_end = times[4];
  }
  CHECK(time_of(events[1], CL_PROFILING_COMMAND_END) >
        time_of(events[1], CL_PROFILING_COMMAND_START));
}

// Clutch keeps the times that it reports in order, between the submission and the moment when they
// are worked out. Here both of those are far from the kernel, so only right times can pass.
TEST_CASE_METHOD(Fixture, "A kernel's start and end are when the host saw them happen") {
  constexpr std::chrono::milliseconds hold{100};
  // Converting a device's time can be off by half of a round trip, on a machine that is busy.
  constexpr cl_ulong tolerance = 20'000'000;
  enum Stage : cl_uint { waiting, running, released };
  const Kernel held = build_kernel(R"(
    kernel void held(global volatile uint* stages, uint index) {
      stages[index] = 1;
      while (stages[index + 4] != 2) {}
    })");
  const Pointer memory = allocate(*this, Memory::host, Bytes(8 * sizeof(cl_uint)));
  const auto stage = [&](cl_uint index) {
    return std::atomic_ref(reinterpret_cast<cl_uint*>(memory.get())[index]);
  };
  const Queue timed = make_queue(CL_QUEUE_PROFILING_ENABLE);
  Event middle;
  const auto launch = [&](cl_uint index, cl_event* event) {
    set_arguments(held, At{memory.get()}, index);
    ok(enqueue(timed, held, {{1}}, event));
  };
  // Whatever a first launch must wait for is done while nothing is held.
  stage(3 + 4) = released;
  launch(3, middle.out());
  ok(clFinish(timed));

  std::array<cl_ulong, 3> seen_running{};
  std::array<cl_ulong, 3> let_go{};
  std::future<bool> all_ran = std::async(std::launch::async, [&] {
    bool ran = true;
    for (cl_uint index = 0; index < 3; ++index) {
      ran &= eventually([&] { return stage(index) == running; });
      seen_running[index] = device_time(device);
      std::this_thread::sleep_for(hold);
      let_go[index] = device_time(device);
      stage(index + 4) = released;
    }
    return ran;
  });
  launch(0, nullptr);
  launch(1, middle.out());
  launch(2, nullptr);
  ok(clFlush(timed));
  CHECK(all_ran.get());
  ok(clFinish(timed));

  const cl_ulong start = time_of(middle, CL_PROFILING_COMMAND_START);
  const cl_ulong end = time_of(middle, CL_PROFILING_COMMAND_END);
  CHECK(start >= let_go[0] - tolerance);
  CHECK(start <= seen_running[1] + tolerance);
  CHECK(end >= let_go[1] - tolerance);
  CHECK(end <= seen_running[2] + tolerance);
  // The duration needs no conversion, so it is off only as far as the two clocks' rates differ.
  CHECK(end - start >= (let_go[1] - seen_running[1]) * 99 / 100);
  CHECK(end - start <= (seen_running[2] - let_go[0]) * 101 / 100);
}

TEST_CASE_METHOD(Fixture, "Time spent behind a user event is not the command's own") {
  constexpr cl_ulong delay = 200'000'000;
  const Queue timed = make_queue(CL_QUEUE_PROFILING_ENABLE);
  const Event gate(create(clCreateUserEvent, context));
  const Event done = fill(timed, make_buffer(64), 1, gate);
  cl_ulong time = 0;
  CHECK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_QUEUED, sizeof time, &time, nullptr) ==
        CL_PROFILING_INFO_NOT_AVAILABLE);
  std::this_thread::sleep_for(std::chrono::nanoseconds(delay));
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  ok(clFinish(timed));
  CHECK(time_of(done, CL_PROFILING_COMMAND_START) - time_of(done, CL_PROFILING_COMMAND_QUEUED) >=
        delay);
}

TEST_CASE_METHOD(Fixture, "A callback can read the times of an event that was released") {
  const Queue timed = make_queue(CL_QUEUE_PROFILING_ENABLE);
  const Event gate(create(clCreateUserEvent, context));
  std::promise<cl_int> code;
  const auto ask = [](cl_event event, cl_int, void* answer) {
    cl_ulong time = 0;
    static_cast<std::promise<cl_int>*>(answer)->set_value(
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr));
  };
  ok(clSetEventCallback(fill(timed, make_buffer(64), 1, gate), CL_COMPLETE, ask, &code));
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(code.get_future().get() == CL_SUCCESS);
}

TEST_CASE_METHOD(Fixture, "A command has its times when only a later one was waited for") {
  const Queue timed = make_queue(CL_QUEUE_PROFILING_ENABLE);
  const Buffer buffer = make_buffer(64);
  for (cl_uchar round = 0; round < 200; ++round) {
    const cl_ulong before = device_time(device);
    const Event done = fill(timed, buffer, round);
    REQUIRE(read_buffer<std::uint8_t>(timed, buffer) == Bytes(64, round));
    REQUIRE(time_of(done, CL_PROFILING_COMMAND_END) >= before);
  }
}

TEST_CASE_METHOD(Fixture, "A queue without profiling gives no times") {
  const Event done = fill(queue, make_buffer(64), 1);
  ok(clFinish(queue));
  cl_ulong time = 0;
  CHECK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr) ==
        CL_PROFILING_INFO_NOT_AVAILABLE);
}

}  // namespace
}  // namespace clutch::test
