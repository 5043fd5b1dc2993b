// Semaphores that are shared with Vulkan. The cases tagged [any-vulkan] run on a real GPU too.

#include <future>

#include "standin/importing.h"

namespace clutch::test {
namespace {

TEST_CASE_METHOD(Importing, "Frames go to and from Vulkan with no flush", "[cuda]") {
  const std::size_t files = exported_files();
  const Counter destroyed("destroy_semaphore");
  {
    const Kernel add = build_kernel(add_source);
    const VulkanMemory memory(1000);
    const VulkanSemaphore drawn;
    const VulkanSemaphore computed;
    const Buffer buffer = import(memory);
    const Semaphore from_vulkan(*this, imported(dup(drawn.file)));
    const Semaphore to_vulkan(*this, imported(dup(computed.file)));
    const Queue second = make_queue();
    for (unsigned frame = 1; frame <= 6; ++frame) {
      // The wait is enqueued before Vulkan has submitted its signal.
      ok(from_vulkan.wait(queue));
      acquire(buffer);
      run(add, {{memory.size}}, buffer, cl_uchar{1});
      release(buffer);
      Event released;
      ok(clEnqueueMarkerWithWaitList(queue, 0, nullptr, released.out()));
      ++drawn.data->submitted_signals;
      ok(to_vulkan.signal(frame % 2 == 0 ? queue : second, released));
      CHECK(computed.data->submitted_signals == frame);
      ++computed.data->submitted_waits;

      const Bytes bytes = random_bytes(memory.size, frame);
      std::ranges::copy(bytes, memory.data);
      ++drawn.data->signals;
      REQUIRE(eventually([&] { return computed.data->signals == frame; }));
      CHECK(Bytes(memory.data, memory.data + memory.size) == added(bytes, 1));
    }
    ok(clFinish(queue));
    ok(clFinish(second));
  }
  CHECK(eventually([&] { return exported_files() <= files && destroyed() >= 2; }));
}

TEST_CASE_METHOD(Importing, "A wait is held until a flush, and holds up no other queue", "[cuda]") {
  const VulkanSemaphore vulkan;
  const Semaphore semaphore(*this, imported(dup(vulkan.file)));
  const Queue held = make_queue(GENERATE(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  const Buffer buffer = upload(Bytes(4, 1));
  Event waited;
  const std::function<cl_int()> flushes[] = {
      [&] { return clFlush(held); }, [&] { return clFinish(held); },
      [&] { return clWaitForEvents(1, waited.address()); },
      [&] { return read_buffer<std::uint8_t>(held, buffer) == Bytes(4, 1) ? CL_SUCCESS : -1; }};
  unsigned turn = 0;
  for (const auto& flush : flushes) {
    ok(semaphore.wait(held, waited.out()));
    CHECK(read<std::uint8_t>(buffer) == Bytes(4, 1));
    CHECK(status_of(waited) == CL_QUEUED);
    CHECK(vulkan.data->submitted_waits == turn);
    vulkan.data->submitted_signals = vulkan.data->signals = ++turn;
    ok(flush());
    CHECK(vulkan.data->submitted_waits == turn);
    ok(clFinish(held));
  }
}

TEST_CASE_METHOD(Importing, "A held wait gives the GPU work at once, and waits for no kernel",
                 "[cuda]") {
  const VulkanSemaphore vulkan;
  const Semaphore semaphore(*this, imported(dup(vulkan.file)));
  const Queue busy = make_queue();
  const Kernel slow = build_kernel("kernel void slow() {}");
  const bool is_refused = GENERATE(false, true);
  driver().hold_kernels(true);
  Event running;
  ok(enqueue(busy, slow, {{1}}, running.out()));
  ok(clFlush(busy));
  // This records the kernel's fence, so that the counts below are the wait's alone.
  CHECK(status_of(running) != CL_COMPLETE);
  const Counter records("record");
  const Counter streams("create_stream");
  const Counter stalls("stalls");
  driver().fail("record", 0, is_refused ? 1 : 0);
  CHECK(semaphore.wait(queue) == CL_SUCCESS);
  driver().fail("", 0, 0);
  CHECK(records() == 1);
  CHECK(streams() + stalls() == 0);
  CHECK(vulkan.data->submitted_waits == 0);
  driver().hold_kernels(false);
  vulkan.data->submitted_signals = vulkan.data->signals = 1;
  ok(clFinish(queue));
  ok(clFinish(busy));
  CHECK(vulkan.data->submitted_waits == 1);
}

TEST_CASE_METHOD(Importing, "A wait follows a signal of OpenCL's that is itself held back",
                 "[cuda][any-vulkan]") {
  const Semaphore external(*this, exportable);
  const Semaphore plain(*this);
  const cl_semaphore_khr both[] = {external, plain};
  const Queue second = make_queue();
  const Buffer buffer = upload(Bytes(4, 0));
  const cl_int status = GENERATE(CL_COMPLETE, -1);
  const Event gate(create(clCreateUserEvent, context));
  ok(plain.signal(second));
  ok(external.signal(second, fill(second, buffer, 1, gate)));
  Event waited;
  ok(LOOK_UP(clEnqueueWaitSemaphoresKHR)(queue, 2, both, nullptr, 0, nullptr, waited.out()));
  ok(clFlush(queue));
  CHECK(status_of(waited) == CL_QUEUED);
  ok(clSetUserEventStatus(gate, status));
  CHECK((clWaitForEvents(1, waited.address()) == CL_SUCCESS) == (status == CL_COMPLETE));
  clFinish(second);
  CHECK(read<std::uint8_t>(buffer) == Bytes(4, status == CL_COMPLETE ? 1 : 0));
}

TEST_CASE_METHOD(Importing, "A wait for OpenCL's own signal is not held, so another can follow",
                 "[cuda][any-vulkan]") {
  const Semaphore first(*this, exportable);
  const Fixture other;
  const Semaphore second(other, imported(descriptor_of(first)));
  Event waited;
  ok(first.signal(queue));
  ok(first.wait(queue, waited.out()));
  REQUIRE(status_of(waited) <= CL_SUBMITTED);
  ok(second.signal(other.queue));
  ok(second.wait(other.queue));
  CHECK(clFinish(queue) == CL_SUCCESS);
  CHECK(clFinish(other.queue) == CL_SUCCESS);
  CHECK(LOOK_UP(clReImportSemaphoreSyncFdKHR)(second, nullptr, -1) == CL_INVALID_SEMAPHORE_KHR);
}

TEST_CASE_METHOD(Importing, "A signal through a second import follows the wait through the first",
                 "[cuda]") {
  const VulkanSemaphore shared;
  const Fixture other;
  const Semaphore first(*this, imported(dup(shared.file)));
  const Semaphore second(other, imported(dup(shared.file)));
  const Kernel slow = build_kernel("kernel void slow() {}");
  ok(first.signal(queue));
  driver().hold_kernels(true);
  run(slow, {{1}});
  ok(first.wait(queue));
  ok(second.signal(other.queue));
  std::future<cl_int> finished = std::async([&] { return clFinish(other.queue); });
  CHECK(finished.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout);
  driver().hold_kernels(false);
  CHECK(finished.get() == CL_SUCCESS);
  CHECK(shared.data->signals == 2);
}

TEST_CASE("child: exit as Vulkan's device goes", "[.child]") {
  const Importing importing;
  const Semaphore semaphore(importing, importing.exportable);
  CHECK(semaphore.signal(importing.queue) == CL_SUCCESS);
}

TEST_CASE("A program may exit as soon as it has released an exported semaphore",
          "[cuda][any-vulkan]") {
  check_child("child: exit as Vulkan's device goes");
}

TEST_CASE_METHOD(Importing, "An exported semaphore orders two contexts", "[cuda][any-vulkan]") {
  CHECK(info_array<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR) ==
        std::vector<cl_uint>{CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR});
  const Semaphore ours(*this, exportable);
  const Fixture other;
  const Semaphore theirs(other, imported(descriptor_of(ours)));
  const auto query = LOOK_UP(clGetSemaphoreInfoKHR);
  CHECK(info<cl_bool>(query, ours.get(), CL_SEMAPHORE_EXPORTABLE_KHR) == CL_TRUE);
  CHECK(info<cl_bool>(query, theirs.get(), CL_SEMAPHORE_EXPORTABLE_KHR) == CL_FALSE);
  CHECK(info_array<cl_uint>(query, theirs.get(), CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR).empty());

  const Kernel slow = build_kernel(R"(kernel void slow(global uchar* rounds) {
    uint x = rounds[0];
    for (uint turn = 0; turn < 3000000; ++turn) x = x * x + turn;
    rounds[1] = x;
    ++rounds[0];
  })");
  const Pointer rounds = allocate(*this, Memory::host, Bytes(2));
  for (int round = 1; round <= 3; ++round) {
    run(slow, {{1}}, At{rounds.get()});
    ok(ours.signal(queue));
    ok(theirs.wait(other.queue));
    ok(clFinish(other.queue));
    CHECK(*rounds == round);
  }
  ok(clFinish(queue));
}

}  // namespace
}  // namespace clutch::test
