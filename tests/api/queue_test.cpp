#include <atomic>
#include <future>

#include "support/commands.h"

namespace clutch::test {
namespace {

constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

TEST_CASE_METHOD(Fixture, "A command that waits holds back no other in an out-of-order queue") {
  const Queue unordered = make_queue(out_of_order);
  const Buffer held = make_buffer(64);
  const Buffer free = make_buffer(64);
  const Event gate(create(clCreateUserEvent, context));
  const Event waiting = fill(unordered, held, 1, gate);
  ok(clWaitForEvents(1, fill(unordered, free, 2).address()));
  CHECK(read_buffer<std::uint8_t>(unordered, free) == Bytes(64, 2));
  CHECK(status_of(waiting) == CL_QUEUED);
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  ok(clFinish(unordered));
  CHECK(status_of(waiting) == CL_COMPLETE);
}

TEST_CASE_METHOD(Fixture, "A marker follows all before it, and a barrier also holds all after it") {
  const Queue unordered = make_queue(out_of_order);
  const Buffer first = make_buffer(64);
  const Buffer second = make_buffer(64);
  const Event gate(create(clCreateUserEvent, context));
  fill(unordered, first, 1, gate);

  Event marker;
  ok(clEnqueueMarkerWithWaitList(unordered, 0, nullptr, marker.out()));
  ok(clWaitForEvents(1, fill(unordered, second, 2).address()));
  CHECK(status_of(marker) == CL_QUEUED);

  ok(clEnqueueBarrierWithWaitList(unordered, 0, nullptr, nullptr));
  Event copied;
  ok(clEnqueueCopyBuffer(unordered, first, second, 0, 0, 64, 0, nullptr, copied.out()));
  CHECK(status_of(copied) == CL_QUEUED);
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  ok(clWaitForEvents(1, copied.address()));
  CHECK(status_of(marker) == CL_COMPLETE);
  CHECK(read<std::uint8_t>(second) == Bytes(64, 1));
}

TEST_CASE_METHOD(Fixture, "Wait lists order commands across queues and devices") {
  constexpr int rounds = 50;
  const Buffer buffer = upload(Bytes(5000, 0));
  const Kernel add = build_kernel(add_source);
  set_arguments(add, buffer, cl_uchar{1});
  std::vector<Queue> queues;
  for (cl_device_id each : devices) {
    queues.push_back(make_queue(0, each));
    queues.push_back(make_queue(out_of_order, each));
  }
  Event previous = fill(queue, buffer, 0);
  const std::size_t size = 5000;
  for (int round = 0; round < rounds; ++round) {
    Event next;
    ok(clEnqueueNDRangeKernel(queues[round % queues.size()], add, 1, nullptr, &size, nullptr, 1,
                              previous.address(), next.out()));
    previous = std::move(next);
  }
  ok(clWaitForEvents(1, previous.address()));
  CHECK(read<std::uint8_t>(buffer) == Bytes(size, rounds));
}

TEST_CASE_METHOD(Fixture, "Threads can share one queue") {
  const Queue shared = make_queue(GENERATE(as<cl_command_queue_properties>(), 0, out_of_order));
  const Program program = build(add_source);
  const auto work = [&](std::size_t size) {
    const Kernel add(create(clCreateKernel, program, "add"));
    for (std::uint8_t round = 0; round < 20; ++round) {
      const Buffer buffer = upload(Bytes(size, round));
      set_arguments(add, buffer, round);
      ok(enqueue(shared, add, {{size}}));
      ok(round % 2 ? clFinish(shared) : clEnqueueBarrierWithWaitList(shared, 0, nullptr, nullptr));
      if (read_buffer<std::uint8_t>(shared, buffer) != Bytes(size, 2 * round)) return false;
    }
    return true;
  };
  std::vector<std::future<bool>> threads;
  for (const std::size_t size : {1, 100, 4096, 50'000, 300'000, 600'000}) {
    threads.push_back(std::async(std::launch::async, work, size));
  }
  for (std::future<bool>& thread : threads) CHECK(thread.get());
}

TEST_CASE_METHOD(Fixture, "Threads can read one buffer at once, each through its own queue") {
  const std::size_t size = GENERATE(1000, 600'000);
  for (std::uint64_t round = 0; round < 5; ++round) {
    Bytes contents = random_bytes(size, round);
    const Buffer source = make_buffer(size, CL_MEM_USE_HOST_PTR, contents.data());
    const auto copy_and_read = [&](std::size_t thread) {
      const Queue own = make_queue(0, devices[thread % devices.size()]);
      const Buffer copy = make_buffer(size);
      ok(clEnqueueCopyBuffer(own, source, copy, 0, 0, size, 0, nullptr, nullptr));
      return read_buffer<std::uint8_t>(own, copy) == contents;
    };
    std::array<std::future<bool>, 6> threads;
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      threads[thread] = std::async(std::launch::async, copy_and_read, thread);
    }
    for (std::future<bool>& thread : threads) CHECK(thread.get());
  }
}

TEST_CASE("A context goes once the commands of its released queue have ended") {
  std::atomic<bool> destroyed = false;
  {
    const Fixture fixture;
    ok(clSetContextDestructorCallback(
        fixture.context,
        [](cl_context, void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &destroyed));
    fill(fixture.queue, fixture.make_buffer(1 << 20), 1);
  }
  CHECK(eventually([&] { return destroyed.load(); }));
}

TEST_CASE_METHOD(Fixture, "Queue properties are kept as given, and bad ones refused") {
  using Properties = std::vector<cl_queue_properties>;
  const Properties given{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  const Queue made(create(clCreateCommandQueueWithProperties, context, device, given.data()));
  CHECK(info_array<cl_queue_properties>(clGetCommandQueueInfo, made, CL_QUEUE_PROPERTIES_ARRAY) ==
        given);

  const auto refused = [&](const Properties& properties) {
    return refusal(clCreateCommandQueueWithProperties, context, device, properties.data());
  };
  CHECK(refused({0x7777, 0, 0}) == CL_INVALID_VALUE);
  CHECK(refused({CL_QUEUE_PROPERTIES, 1 << 20, 0}) == CL_INVALID_VALUE);
  CHECK(refused({CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0, 0}) == CL_INVALID_VALUE);
  CHECK(refused({CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | out_of_order, 0}) ==
        CL_INVALID_QUEUE_PROPERTIES);
}

}  // namespace
}  // namespace clutch::test
