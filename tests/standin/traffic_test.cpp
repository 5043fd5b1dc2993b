// What Clutch asks of a GPU driver, which an application cannot see through OpenCL.

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

#include "standin/standin_fixture.h"
#include "support/commands.h"
#include "support/pointers.h"
#include "support/process.h"

namespace clutch::test {
namespace {

constexpr std::size_t count = 1 << 20;
constexpr std::size_t size = count * sizeof(int);

struct Traffic : Fixture {
  void increment(cl_command_queue on, const Buffer& buffer, std::size_t items = count) const {
    set_arguments(kernel, buffer);
    ok(enqueue(on, kernel, {{items}}));
    ok(clFinish(on));
  }

  /// Maps a whole buffer, shows it to `visit`, and unmaps it.
  template <class Visit>
  void with_map(cl_mem buffer, cl_map_flags flags, Visit visit) const {
    void* mapped =
        create(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, 0, size, 0, nullptr, nullptr);
    visit(static_cast<int*>(mapped));
    ok(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
    ok(clFinish(queue));
  }

  /// A buffer whose only valid copy is on the first device, and holds ones.
  Buffer ones_on_device(cl_mem_flags mode) {
    Buffer buffer = make_buffer(size, mode, mode == CL_MEM_USE_HOST_PTR ? host.data() : nullptr);
    with_map(buffer, CL_MAP_WRITE_INVALIDATE_REGION,
             [](int* data) { std::fill_n(data, count, 0); });
    increment(queue, buffer);
    return buffer;
  }

  bool all_are(cl_mem buffer, int value) const {
    return std::ranges::all_of(read<int>(buffer), [&](int found) { return found == value; });
  }

  std::vector<int> host = std::vector<int>(2 * count);
  Kernel kernel = build_kernel("kernel void k(global int* x) { ++x[get_global_id(0)]; }");
};

cl_mem_flags each_mode() {
  return GENERATE(as<cl_mem_flags>(), 0, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR);
}

TEST_CASE_METHOD(Traffic, "No write ends early once a device address is known", "[cuda]") {
  constexpr cl_mem_properties private_address = 0x5000;
  constexpr cl_mem_info device_address = 0x5001;
  const std::array<cl_mem_properties, 3> properties{private_address, CL_TRUE, 0};
  const Buffer buffer(
      create(clCreateBufferWithProperties, context, properties.data(), 0, size, nullptr));
  std::vector<cl_ulong> addresses(devices.size());
  ok(clGetMemObjectInfo(buffer, device_address, addresses.size() * sizeof(cl_ulong),
                        addresses.data(), nullptr));
  const Counter inline_copies("pageable_copies");
  Event written;
  ok(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, host.data(), 0, nullptr, written.out()));
  ok(clFinish(queue));
  // Only a write that ends early is handed to the driver as pageable memory.
  CHECK(inline_copies() == 0);
}

TEST_CASE_METHOD(Traffic, "A small write's event ends in the call, and later work has its bytes",
                 "[gpu]") {
  const Buffer buffer = make_buffer(size);
  const std::size_t bytes = GENERATE(4, 64 << 10, 512 << 10);
  for (int turn = 0; turn < 3; ++turn) {
    std::ranges::fill(host, turn);
    Event written;
    ok(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes, host.data(), 0, nullptr,
                            written.out()));
    CHECK(status_of(written) == CL_COMPLETE);
    std::ranges::fill(host, -1);
    if (turn == 2) queue = make_queue();
    increment(queue, buffer, bytes / sizeof(int));
    CHECK(read<int>(buffer)[bytes / sizeof(int) - 1] == turn + 1);
  }
}

TEST_CASE_METHOD(Traffic, "A read-only map uploads nothing", "[gpu]") {
  const Buffer buffer = ones_on_device(each_mode());
  const Counter uploaded("bytes_to_device");
  const Counter downloaded("bytes_to_host");
  with_map(buffer, CL_MAP_READ, [](int* data) { CHECK(data[count - 1] == 1); });
  increment(queue, buffer);
  CHECK(uploaded() == 0);
  CHECK(downloaded() == size);
  CHECK(all_are(buffer, 2));
}

TEST_CASE_METHOD(Traffic, "An invalidating map downloads nothing", "[gpu]") {
  const Buffer buffer = ones_on_device(each_mode());
  const Counter uploaded("bytes_to_device");
  const Counter downloaded("bytes_to_host");
  with_map(buffer, CL_MAP_WRITE_INVALIDATE_REGION, [](int* data) { std::fill_n(data, count, 5); });
  increment(queue, buffer);
  CHECK(downloaded() == 0);
  CHECK(uploaded() == size);
  CHECK(all_are(buffer, 6));
}

TEST_CASE_METHOD(Traffic, "Small writes to a buffer that is on the host go up in one move",
                 "[gpu]") {
  const Buffer buffer = make_buffer(size, CL_MEM_ALLOC_HOST_PTR);
  with_map(buffer, CL_MAP_WRITE, [](int* data) { std::fill_n(data, count, 0); });
  std::vector<int> expected(count, 1);
  const Counter copies("copy");
  const int five = 5;
  for (std::size_t index = 0; index < count; index += 2000) {
    ok(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, index * sizeof five, sizeof five, &five, 0,
                            nullptr, nullptr));
    ok(clEnqueueFillBuffer(queue, buffer, &five, sizeof five, (index + 2) * sizeof five,
                           2 * sizeof five, 0, nullptr, nullptr));
    expected[index] = expected[index + 2] = expected[index + 3] = 6;
  }
  increment(queue, buffer);
  CHECK(copies() == 1);
  CHECK((read<int>(buffer) == expected));
}

TEST_CASE_METHOD(Traffic, "Data moves between devices only when and where it is needed", "[gpu]") {
  const Buffer buffer = ones_on_device(0);
  const Queue other = make_queue(0, devices.at(1));
  const cl_buffer_region quarter{size / 2, size / 4};
  const Buffer part(create(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &quarter));
  // The first copy between two devices comes with test copies.
  increment(other, ones_on_device(0));
  const Counter across("bytes_between_devices");
  const Counter downloaded("bytes_to_host");

  increment(queue, buffer);
  CHECK(across() == 0);
  increment(other, part, count / 4);
  increment(other, part, count / 4);
  CHECK(across() == size / 4);
  increment(queue, buffer);
  CHECK(across() == size / 2);
  CHECK(downloaded() == 0);

  const std::vector<int> result = read<int>(buffer);
  CHECK(std::ranges::count(result, 5) == count / 4);
  CHECK(std::ranges::count(result, 3) == 3 * count / 4);
  CHECK(result[count / 2] == 5);
}

TEST_CASE_METHOD(Traffic, "Memory that the application pinned stays the application's", "[gpu]") {
  const std::size_t pinned_size = GENERATE(as<std::size_t>(), size, size / 2, 2 * size);
  driver().make_current(0);
  REQUIRE(driver().pin(host.data(), pinned_size));
  const Counter unpinned("unpin");
  CHECK(all_are(ones_on_device(CL_MEM_USE_HOST_PTR), 1));
  CHECK(unpinned() == 0);
  CHECK(driver().unpin(host.data()));
}

TEST_CASE_METHOD(Traffic, "Buffers on the application's memory may share pages", "[gpu]") {
  const Counter pageable("pageable_copies");
  Buffer first = make_buffer(size, CL_MEM_USE_HOST_PTR, host.data());
  Buffer same = make_buffer(size, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, host.data());
  Buffer next = make_buffer(size, CL_MEM_USE_HOST_PTR, &host[count]);
  ok(clEnqueueMigrateMemObjects(queue, 1, same.address(), 0, 0, nullptr, nullptr));
  increment(queue, first);
  increment(queue, next);
  same.reset();
  with_map(first, CL_MAP_READ, [](int*) {});
  first.reset();
  with_map(next, CL_MAP_READ, [](int*) {});
  next.reset();

  CHECK(std::ranges::count(host, 1) == 2 * count);
  CHECK(pageable() == 0);
}

TEST_CASE_METHOD(Traffic, "CUDA gets pageable memory only if a small write is due", "[cuda]") {
  const Buffer buffer = ones_on_device(0);
  const auto write = [&](cl_bool blocking, std::size_t index, int value) {
    host[index] = value;
    ok(clEnqueueWriteBuffer(queue, buffer, blocking, index * sizeof(int), sizeof(int), &host[index],
                            0, nullptr, nullptr));
  };
  const Counter pageable("pageable_copies");
  write(CL_TRUE, 0, 10);
  CHECK(pageable() == 1);
  write(CL_FALSE, 1, 20);
  ok(enqueue(queue, kernel, {{count}}));
  write(CL_TRUE, 2, 30);
  CHECK(pageable() == 1);

  std::vector<int> result = read<int>(buffer);
  result.resize(4);
  CHECK(result == std::vector{11, 21, 30, 2});
}

TEST_CASE_METHOD(Traffic, "The application's memory is never registered with the driver", "[gpu]") {
  const Counter pinned("pin");
  const Buffer buffer = ones_on_device(CL_MEM_USE_HOST_PTR);
  CHECK(all_are(buffer, 1));
  CHECK(pinned() == 0);
  driver().make_current(0);
  REQUIRE(driver().pin(host.data(), 2 * size));
  CHECK(driver().unpin(host.data()));
}

TEST_CASE("Long transfers on one core", "[.child]") {
  cpu_set_t one_core{};
  CPU_SET(sched_getcpu(), &one_core);
  REQUIRE(sched_setaffinity(0, sizeof one_core, &one_core) == 0);
  const Fixture fixture;
  const std::vector<std::uint8_t> contents(32 << 20, 7);
  const Buffer buffer = fixture.make_buffer(contents.size());
  const auto there_and_back = [&] {
    ok(clEnqueueWriteBuffer(fixture.queue, buffer, CL_TRUE, 0, contents.size(), contents.data(), 0,
                            nullptr, nullptr));
    CHECK((fixture.read<std::uint8_t>(buffer) == contents));
  };
  there_and_back();
  const Counter pinned("allocate_pinned");
  const Counter copies("copy");
  there_and_back();
  CHECK(pinned() == 0);
  const bool is_limited = fixture.device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) == 64 << 20;
  CHECK(copies() == 16 + (is_limited ? 16 : 8));
}

TEST_CASE("A long read takes larger chunks, unless the pool could not keep them", "[cuda]") {
  check_child("Long transfers on one core");
  check_child("Long transfers on one core", {{"CLUTCH_MEMORY_LIMIT", "64M"}});
}

TEST_CASE("The caller's current context is left as it was", "[gpu]") {
  const int callers =
      GENERATE(filter([](int n) { return n >= 0 || on_cuda(); }, values({-1, 0, 1})));
  all_devices();
  driver().make_current(callers);
  {
    Traffic traffic;
    const Buffer buffer = traffic.ones_on_device(CL_MEM_USE_HOST_PTR);
    CHECK(driver().current_device() == callers);
    traffic.increment(traffic.make_queue(0, traffic.devices.at(1)), buffer);
    CHECK(traffic.all_are(buffer, 2));
  }
  CHECK(driver().current_device() == callers);
}

TEST_CASE_METHOD(Traffic, "Native work may choose another device, and then call OpenCL", "[gpu]") {
  const Queue other = make_queue();
  const Buffer buffer = ones_on_device(0);
  std::function<void()> work = [&] {
    driver().make_current(1);
    increment(other, buffer);
    CHECK(driver().current_device() == 1);
    driver().make_current(0);
  };
  const auto call = [](void*, void* const*, void* self) {
    (*static_cast<std::function<void()>*>(self))();
    return CL_SUCCESS;
  };
  ok(LOOK_UP(clEnqueueNativeWorkCLUTCH)(queue, call, &work, 0, nullptr, 0, nullptr, nullptr));
  ok(clFinish(queue));
  CHECK(all_are(buffer, 2));
}

TEST_CASE_METHOD(Traffic, "Working out a command's times does not poll the device", "[cuda]") {
  const Queue profiled = make_queue(CL_QUEUE_PROFILING_ENABLE);
  const Buffer buffer = ones_on_device(0);
  set_arguments(kernel, buffer);
  std::vector<Event> events(100);
  const Counter times("elapsed");
  const Counter polls("polling_elapsed");
  for (Event& event : events) ok(enqueue(profiled, kernel, {{1}}, event.out()));
  ok(clFinish(profiled));
  CHECK(times() >= events.size());
  CHECK(polls() == 0);
}

TEST_CASE_METHOD(Traffic, "Profiling is as exact after a week as at first", "[gpu]") {
  using namespace std::chrono_literals;
  const Queue profiled = make_queue(CL_QUEUE_PROFILING_ENABLE);
  const Buffer buffer = ones_on_device(0);
  set_arguments(kernel, buffer);
  const auto host_time = [&] {
    cl_ulong now = 0;
    ok(clGetHostTimer(device, &now));
    return now;
  };
  // The stand-in holds each launch for 100 µs. After a week, a float's step is 64 ms.
  const auto check_launches = [&] {
    cl_ulong least_slack = CL_ULONG_MAX;
    // An anchor that a busy host took late spoils every attempt until it is renewed.
    for (int attempt = 0; attempt < 20 || (least_slack == CL_ULONG_MAX && attempt < 300);
         ++attempt) {
      Event event;
      const cl_ulong before = host_time();
      ok(enqueue(profiled, kernel, {{64}}, event.out()));
      // The times must not be good merely because Clutch was asked at once.
      std::this_thread::sleep_for(10ms);
      ok(clFinish(profiled));
      const cl_ulong after = host_time();
      const auto start = info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
      const auto end = info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
      REQUIRE(before <= start);
      REQUIRE(start < end);
      REQUIRE(end <= after);
      // A start that was wrong and then clamped would equal the time of submission.
      const auto submit =
          info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_SUBMIT);
      if (end - start >= 100'000 && start > submit)
        least_slack = std::min(least_slack, end - before);
    }
    // A busy host adds a millisecond or two, which is still far from that step.
    CHECK(least_slack < 16'000'000);
  };

  check_launches();
  driver().advance_clock(std::chrono::nanoseconds(7 * 24h).count());
  // The host's clock cannot be moved, and Clutch renews its anchor by it.
  std::this_thread::sleep_for(1100ms);
  check_launches();
}

TEST_CASE_METHOD(Fixture, "An odd range is one launch, and needs no other variant", "[gpu]") {
  const Kernel kernel = build_kernel(
      "kernel void k(global int* p) { p[get_global_id(0) + get_global_id(1) + get_global_id(2)] = "
      "1; }");
  const Buffer cells = make_buffer(4096 * sizeof(cl_int));
  const Counter launches("launch");
  const Counter loads("load");
  run(kernel, {{1031, 37, 5}}, cells);
  ok(clFinish(queue));
  CHECK(launches() == 1);
  CHECK(loads() == 0);
}

}  // namespace
}  // namespace clutch::test
