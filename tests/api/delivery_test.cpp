// What the application finds in its own memory, and when: after a failure, with no wait, and beside
// another user of the stream.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "support/features.h"
#include "support/pointers.h"

namespace clutch::test {
namespace {

constexpr cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

/// A buffer of ones, which a command should change but does not.
struct Spoiled : Fixture {
  /// Returns when that command has failed and ended, though no call has said so.
  void fail_on(cl_command_queue on) const {
    static std::atomic<bool> has_ended;
    has_ended = false;
    const Gate gate(context);
    {
      // Only the command holds this buffer, so its destruction shows the command's end.
      const Buffer witness = make_buffer(1);
      ok(clSetMemObjectDestructorCallback(
          witness, [](cl_mem, void*) { has_ended = true; }, nullptr));
      const std::array named{buffer.get(), witness.get()};
      const auto work = [](void*, void* const*, void*) { return CL_OUT_OF_RESOURCES; };
      ok(LOOK_UP(clEnqueueNativeWorkCLUTCH)(on, work, nullptr, named.size(), named.data(), 1,
                                            gate.address(), nullptr));
    }
    gate.open();
    REQUIRE(eventually([] { return has_ended.load(); }));
  }

  static cl_int try_to_read(cl_command_queue on, cl_mem from, cl_bool blocking = CL_TRUE) {
    static std::uint8_t byte = 0;
    return clEnqueueReadBuffer(on, from, blocking, 0, 1, &byte, 0, nullptr, nullptr);
  }

  Buffer buffer = upload(Bytes(64, 1));
  Queue other = make_queue(0, devices.back());
};

constexpr cl_int refused = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

TEST_CASE_METHOD(Spoiled, "No read returns the bytes that a failed command left stale") {
  const Queue own = make_queue(GENERATE(as<cl_command_queue_properties>(), 0, out_of_order));
  const bool reads_elsewhere = GENERATE(false, true);
  const Buffer unrelated = upload(Bytes(64, 2));
  fail_on(own);
  CHECK(read_buffer<std::uint8_t>(other, unrelated) == Bytes(64, 2));
  CHECK(try_to_read(reads_elsewhere ? other : own, buffer) == refused);
  // The application has been told, so later commands start afresh.
  CHECK(read_buffer<std::uint8_t>(other, buffer) == Bytes(64, 1));
  CHECK(clFinish(own) == CL_OUT_OF_RESOURCES);
}

TEST_CASE_METHOD(Spoiled, "Nor does one return what was worked out from such bytes") {
  const Buffer copied = make_buffer(64);
  const Buffer summed = upload(Bytes(64, 2));
  const Kernel sum =
      build_kernel("kernel void sum(global uchar* to, global const uchar* from) { *to += *from; }");
  const Queue unordered = make_queue(out_of_order);
  fail_on(queue);
  // As many programs do, this one asks for events and never looks at them.
  Event copy;
  Event launch;
  ok(clEnqueueCopyBuffer(unordered, buffer, copied, 0, 0, 64, 0, nullptr, copy.out()));
  set_arguments(sum, summed, copied);
  ok(clEnqueueTask(unordered, sum, 1, copy.address(), launch.out()));
  ok(clEnqueueBarrierWithWaitList(other, 1, launch.address(), nullptr));
  CHECK(try_to_read(other, summed) == refused);
}

TEST_CASE_METHOD(Spoiled, "Seeing one failure does not hide another of the same buffer") {
  const Queue second = make_queue(out_of_order);
  const Queue first = make_queue(out_of_order);
  fail_on(first);
  fail_on(second);
  CHECK(clFinish(first) == CL_OUT_OF_RESOURCES);
  CHECK(try_to_read(other, buffer) == refused);
}

TEST_CASE_METHOD(Spoiled, "A finish reports a read of such bytes that had no event") {
  fail_on(queue);
  ok(try_to_read(other, buffer, CL_FALSE));
  CHECK(clFinish(other) == CL_OUT_OF_RESOURCES);
  CHECK(clFinish(other) == CL_SUCCESS);
}

TEST_CASE_METHOD(Fixture, "A flushed read arrives by itself") {
  const std::size_t size = GENERATE(64, 65'536, 1 << 20);
  const Buffer buffer = upload(Bytes(size, 7));
  Bytes bytes(size);
  // The read's own copy is not atomic, so the memory is polled through the system.
  const int memory = open("/proc/self/mem", O_RDONLY);
  const auto last_byte = [&] {
    std::uint8_t byte = 0;
    return pread(memory, &byte, 1, reinterpret_cast<off_t>(&bytes.back())) == 1 ? byte : 0;
  };
  ok(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size, bytes.data(), 0, nullptr, nullptr));
  ok(clFlush(queue));
  CHECK(eventually([&] { return last_byte() == 7; }));
  ok(clFinish(queue));
  close(memory);
}

TEST_CASE_METHOD(Fixture, "An array may be replaced once another queue has seen its kernel end") {
  constexpr std::size_t size = 2 << 20;
  const Queue reader = make_queue();
  const Buffer result = make_buffer(size);
  const Kernel copy = build_kernel(R"(kernel void copy(global uchar* to, global const uchar* from) {
    to[get_global_id(0)] = from[get_global_id(0)];
  })");
  void* array = nullptr;
  for (std::uint8_t frame = 1; frame <= 4; ++frame) {
    // New pages at the old address, as after a free and a malloc.
    array = mmap(array, size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | (array ? MAP_FIXED : 0), -1, 0);
    std::fill_n(static_cast<std::uint8_t*>(array), size, frame);
    Event done;
    {
      const Buffer wrapped = make_buffer(size, CL_MEM_USE_HOST_PTR, array);
      set_arguments(copy, result, wrapped);
      ok(enqueue(queue, copy, {{size}}, done.out()));
    }
    std::uint8_t last = 0;
    ok(clEnqueueReadBuffer(reader, result, CL_TRUE, size - 1, 1, &last, 1, done.address(),
                           nullptr));
    CHECK(last == frame);
  }
  munmap(array, size);
}

TEST_CASE_METHOD(Fixture, "Work that follows a transfer on a shared stream finds it done") {
  const bool on_gpu = device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU;
  if (skips_without("native-streams", on_gpu)) return;
  const std::size_t size = GENERATE(64, 1 << 20);
  void* stream = info<void*>(clGetCommandQueueInfo, queue, CL_QUEUE_NATIVE_STREAM_CLUTCH);
  const Buffer buffer = upload(Bytes(size));
  // A second context plays the native library: it knows only the stream and the pointer.
  const Fixture library;
  const Queue borrowed(
      create(LOOK_UP(clCreateCommandQueueFromNativeCLUTCH), library.context, device, 0, stream));
  const Buffer wrapped(create(LOOK_UP(clCreateBufferFromNativeCLUTCH), library.context, device, 0,
                              size, create(LOOK_UP(clGetNativePointerCLUTCH), buffer, device)));
  const Kernel add = library.build_kernel(add_source);
  set_arguments(add, wrapped, cl_uchar{1});
  for (std::uint8_t round = 10; round <= 50; round += 10) {
    const Bytes written(size, round);
    Bytes found(size);
    ok(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, written.data(), 0, nullptr, nullptr));
    ok(enqueue(borrowed, add, {{size}}));
    ok(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size, found.data(), 0, nullptr, nullptr));
    ok(clFinish(borrowed));
    const bool is_right = found == Bytes(size, round + 1);
    ok(clFinish(queue));
    CHECK(is_right);
  }
}

}  // namespace
}  // namespace clutch::test
