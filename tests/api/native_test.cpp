#include <algorithm>
#include <atomic>
#include <functional>

#include "support/features.h"
#include "support/pointers.h"
#include "support/process.h"

namespace clutch::test {
namespace {

constexpr cl_device_info device_account = CL_DEVICE_DEVICE_MEMORY_ACCOUNT_CLUTCH;

struct Native : Fixture {
  using Work = std::function<cl_int(void* stream, void* const* pointers)>;

  /// `work` must outlive the command.
  static cl_int enqueue_work(cl_command_queue on, Work& work, const std::vector<cl_mem>& buffers,
                             const cl_event* after = nullptr, cl_event* event = nullptr) {
    const auto call = [](void* stream, void* const* pointers, void* self) {
      return (*static_cast<Work*>(self))(stream, pointers);
    };
    return LOOK_UP(clEnqueueNativeWorkCLUTCH)(on, call, &work, buffers.size(),
                                              buffers.empty() ? nullptr : buffers.data(),
                                              after ? 1 : 0, after, event);
  }

  bool on_gpu = device_info<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU;
  clGetNativePointerCLUTCH_fn native_pointer = LOOK_UP(clGetNativePointerCLUTCH);
  clCreateBufferFromNativeCLUTCH_fn wrap_pointer = LOOK_UP(clCreateBufferFromNativeCLUTCH);
};

TEST_CASE_METHOD(Native, "A device is found again by its native one") {
  const auto find = LOOK_UP(clGetDeviceFromNativeCLUTCH);
  for (cl_device_id each : devices) {
    const auto api = info<cl_uint>(clGetDeviceInfo, each, CL_DEVICE_NATIVE_API_CLUTCH);
    const auto ordinal = info<cl_int>(clGetDeviceInfo, each, CL_DEVICE_NATIVE_DEVICE_CLUTCH);
    CHECK(create(find, platform, api, ordinal) == each);
    CHECK((info<void*>(clGetDeviceInfo, each, CL_DEVICE_NATIVE_CONTEXT_CLUTCH) != nullptr) ==
          (api == CL_NATIVE_API_CUDA_CLUTCH));
  }
  CHECK(refusal(find, platform, CL_NATIVE_API_CUDA_CLUTCH, 1000) == CL_DEVICE_NOT_FOUND);
  CHECK(refusal(find, platform, 77, 0) == CL_INVALID_VALUE);
}

TEST_CASE_METHOD(Native,
                 "Another's device memory becomes a buffer with no copy, and stays theirs") {
  const Fixture owner;
  const Bytes bytes = random_bytes(1000, 1);
  const Pointer memory = allocate(owner, Memory::device, bytes);
  const Kernel add = build_kernel(add_source);
  const cl_memory_account_clutch before = account_of(device, device_account);
  const std::uint64_t copied = bytes_copied();

  Buffer buffer(create(wrap_pointer, context, device, 0, 999, memory.get() + 1));
  CHECK(create(native_pointer, buffer, device) == memory.get() + 1);
  run(add, {{999}}, buffer, cl_uchar{3});
  ok(clFinish(queue));
  CHECK(bytes_copied() == copied);
  Bytes expected = added(bytes, 3);
  expected[0] = bytes[0];
  std::uint8_t* mapped = map(queue, buffer, CL_MAP_WRITE, 0, 1);
  CHECK(std::exchange(*mapped, 42) == std::exchange(expected[1], 42));
  unmap(queue, buffer, mapped);
  ok(clFinish(queue));
  buffer.reset();
  CHECK(account_of(device, device_account).frees == before.frees);
  CHECK(account_of(device, device_account).allocations == before.allocations);
  CHECK(contents_of(owner.queue, memory.get(), 1000) == expected);

  CHECK(refusal(wrap_pointer, context, device, 0, 8, nullptr) == CL_INVALID_VALUE);
  CHECK(refusal(wrap_pointer, context, device, 0, 8, reinterpret_cast<void*>(4096)) ==
        CL_INVALID_VALUE);
  CHECK(refusal(wrap_pointer, context, device, 0, SIZE_MAX, memory.get()) == CL_INVALID_VALUE);
  CHECK(refusal(wrap_pointer, context, device, 0, 0, memory.get()) == CL_INVALID_BUFFER_SIZE);
  CHECK(refusal(wrap_pointer, context, nullptr, 0, 8, memory.get()) == CL_INVALID_DEVICE);
  CHECK(refusal(wrap_pointer, context, device, CL_MEM_USE_HOST_PTR, 8, memory.get()) ==
        CL_INVALID_VALUE);
}

TEST_CASE_METHOD(Native, "A write from wrapped host memory follows the commands that fill it") {
  constexpr std::size_t size = 4096;
  const Fixture owner;
  const Buffer pinned = owner.make_buffer(size, CL_MEM_ALLOC_HOST_PTR);
  std::uint8_t* memory = map(owner.queue, pinned, CL_MAP_WRITE, 0, size);
  const Buffer wrapped(create(wrap_pointer, context, device, 0, size, memory));
  const Buffer copy = make_buffer(size);
  const Buffer large = make_buffer(16 << 20);
  for (std::uint8_t value = 1; value <= 5; ++value) {
    ok(clEnqueueFillBuffer(queue, large, &value, 1, 0, 16 << 20, 0, nullptr, nullptr));
    ok(clEnqueueFillBuffer(queue, wrapped, &value, 1, 0, size, 0, nullptr, nullptr));
    ok(clEnqueueWriteBuffer(queue, copy, CL_FALSE, 0, size, memory, 0, nullptr, nullptr));
    CHECK(read<std::uint8_t>(copy) == Bytes(size, value));
  }
  unmap(owner.queue, pinned, memory);
}

TEST_CASE_METHOD(Native, "Native work takes its turn, with its buffers valid on the device") {
  const cl_command_queue_properties properties =
      GENERATE(0, CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const bool gated = GENERATE(false, true);
  CAPTURE(properties, gated);
  const Queue own = make_queue(properties);
  Bytes bytes = random_bytes(4096, 1);
  const Bytes expected = added(bytes, 1 + 2 + 4);
  const Buffer buffer = make_buffer(bytes.size(), CL_MEM_USE_HOST_PTR, bytes.data());
  const Kernel add = build_kernel(add_source);

  // A second context plays the native library: it knows only the stream and the pointer.
  const Native library;
  const Kernel native_add = library.build_kernel(add_source);
  Queue lent;
  Buffer wrapped;
  Work work = [&](void* stream, void* const* pointers) {
    lent = on_gpu ? Queue(create(LOOK_UP(clCreateCommandQueueFromNativeCLUTCH), library.context,
                                 device, 0, stream))
                  : library.make_queue();
    wrapped = Buffer(create(wrap_pointer, library.context, device, 0, 4096, pointers[0]));
    set_arguments(native_add, wrapped, cl_uchar{2});
    ok(enqueue(lent, native_add, {{4096}}));
    return on_gpu ? CL_SUCCESS : clFinish(lent);
  };

  const Gate gate(context);
  const Queue last = make_queue(0, devices.back());
  Event first;
  Event second;
  if (gated) ok(clEnqueueMarkerWithWaitList(last, 1, gate.address(), nullptr));
  set_arguments(add, buffer, cl_uchar{1});
  ok(enqueue(last, add, {{4096}}, first.out()));
  ok(enqueue_work(own, work, {buffer}, first.address(), second.out()));
  ok(clEnqueueBarrierWithWaitList(last, 1, second.address(), nullptr));
  set_arguments(add, buffer, cl_uchar{4});
  ok(enqueue(last, add, {{4096}}));
  gate.open();
  CHECK((read_buffer<std::uint8_t>(last, buffer) == expected));
  ok(clFinish(own));
  ok(clFinish(lent));
  CHECK(info<cl_uint>(clGetEventInfo, second, CL_EVENT_COMMAND_TYPE) ==
        CL_COMMAND_NATIVE_WORK_CLUTCH);
  if (properties != 0) {
    CHECK(info<cl_ulong>(clGetEventProfilingInfo, second, CL_PROFILING_COMMAND_START) <=
          info<cl_ulong>(clGetEventProfilingInfo, second, CL_PROFILING_COMMAND_END));
  }
}

TEST_CASE_METHOD(Native, "Native work that fails, or waits for a failure, fails its event") {
  std::atomic<int> calls = 0;
  Work work = [&](void*, void* const*) { return ++calls, CL_OUT_OF_RESOURCES; };
  Event failed;
  Event dependent;
  const Gate gate(context);
  ok(enqueue_work(queue, work, {}, gate.address(), failed.out()));
  ok(enqueue_work(queue, work, {}, nullptr, dependent.out()));
  gate.open();
  CHECK(clFinish(queue) == CL_OUT_OF_RESOURCES);
  CHECK(status_of(failed) == CL_OUT_OF_RESOURCES);
  CHECK(status_of(dependent) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  CHECK(calls == 1);
  CHECK(enqueue_work(queue, work, {nullptr}) == CL_INVALID_MEM_OBJECT);
  CHECK(LOOK_UP(clEnqueueNativeWorkCLUTCH)(queue, nullptr, nullptr, 0, nullptr, 0, nullptr,
                                           nullptr) == CL_INVALID_VALUE);
}

TEST_CASE_METHOD(Native, "Two users of one stream see each other's work in order") {
  const auto wrap_stream = LOOK_UP(clCreateCommandQueueFromNativeCLUTCH);
  const auto ask = [](cl_command_queue of) {
    return clGetCommandQueueInfo(of, CL_QUEUE_NATIVE_STREAM_CLUTCH, 0, nullptr, nullptr);
  };
  CHECK(ask(make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) == CL_INVALID_OPERATION);
  if (!on_gpu) {
    CHECK(ask(queue) == CL_INVALID_OPERATION);
    CHECK(refusal(wrap_stream, context, device, 0, nullptr) == CL_INVALID_OPERATION);
    return;
  }
  void* stream = info<void*>(clGetCommandQueueInfo, queue, CL_QUEUE_NATIVE_STREAM_CLUTCH);
  const Fixture other;
  CHECK(refusal(wrap_stream, other.context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
                stream) == CL_INVALID_QUEUE_PROPERTIES);
  const Queue borrowed(create(wrap_stream, other.context, device, 0, stream));
  CHECK(info<void*>(clGetCommandQueueInfo, borrowed, CL_QUEUE_NATIVE_STREAM_CLUTCH) == stream);

  // Large enough for a read to be the host's work, which must wait for the stream too.
  constexpr std::size_t size = 1 << 20;
  const Pointer memory = allocate(*this, Memory::device, Bytes(size));
  const Buffer wrapped(create(wrap_pointer, other.context, device, 0, size, memory.get()));
  const Kernel add = build_kernel(add_source);
  const Kernel twice = other.build_kernel(
      "kernel void twice(global uchar* bytes) { bytes[get_global_id(0)] *= 2; }");
  set_arguments(twice, wrapped);
  for (int round = 0; round < 3; ++round) {
    for (int burst = 0; burst < 9; ++burst) run(add, {{64}}, At{memory.get()}, cl_uchar{1});
    ok(enqueue(borrowed, twice, {{size}}));
  }
  CHECK(contents_of(queue, memory.get(), size)[63] == ((9 * 2 + 9) * 2 + 9) * 2);
  ok(clFinish(borrowed));
}

TEST_CASE_METHOD(Fixture, "A tiny allocation has 512 bytes of the device to itself") {
  ok(LOOK_UP(clTrimMemoryPoolsCLUTCH)(device));
  const cl_ulong before = account_of(device, device_account).pooled_bytes;
  allocate(*this, Memory::device, 40).reset();
  CHECK(account_of(device, device_account).pooled_bytes == before + 512);
}

TEST_CASE_METHOD(Fixture, "The accounts follow allocations, pools and copies") {
  const auto [kind, name] = GENERATE(
      table<Memory, cl_device_info>({{Memory::device, device_account},
                                     {Memory::host, CL_DEVICE_PINNED_MEMORY_ACCOUNT_CLUTCH},
                                     {Memory::shared, CL_DEVICE_MANAGED_MEMORY_ACCOUNT_CLUTCH}}));
  const bool managed =
      device_info<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  if (kind == Memory::shared && skips_without("managed-memory", managed)) return;
  constexpr std::size_t size = 1 << 20;
  const auto trim = LOOK_UP(clTrimMemoryPoolsCLUTCH);
  const Pointer peer = allocate(*this, kind == Memory::host ? Memory::device : Memory::host, size);
  ok(trim(device));
  const cl_memory_account_clutch before = account_of(device, name);

  Pointer memory = allocate(*this, kind, size);
  ok(clEnqueueSVMMemcpy(queue, CL_TRUE, memory.get(), peer.get(), 500, 0, nullptr, nullptr));
  ok(clEnqueueSVMMemcpy(queue, CL_TRUE, peer.get(), memory.get(), 30, 0, nullptr, nullptr));
  cl_memory_account_clutch now = account_of(device, name);
  CHECK(now.bytes == before.bytes + size);
  CHECK(now.allocations == before.allocations + 1);
  CHECK(now.live_allocations == before.live_allocations + 1);
  CHECK(now.bytes_in == before.bytes_in + 500);
  CHECK(now.bytes_out == before.bytes_out + 30);

  memory.reset();
  now = account_of(device, name);
  CHECK(now.bytes == before.bytes);
  CHECK(now.peak_bytes >= before.bytes + size);
  CHECK(now.frees == before.frees + 1);
  CHECK(now.pooled_bytes == before.pooled_bytes + size);
  ok(trim(device));
  CHECK(account_of(device, name).pooled_bytes == before.pooled_bytes);
}

TEST_CASE("A context finds nothing of another's data in new memory") {
  const Fixture second;
  for (const bool first_lives : {true, false}) {
    for (const Memory kind : usm_kinds) {
      CAPTURE(first_lives, kind);
      constexpr std::uint8_t secret = 0x5C;
      auto first = std::make_unique<Fixture>();
      const Pointer neighbour = allocate(second, kind, 40'000);
      allocate(*first, kind, Bytes(40'000, secret));
      if (!first_lives) first.reset();
      const Pointer fresh = allocate(second, kind, 40'000);
      const Bytes found = contents_of(second.queue, fresh.get(), 40'000);
      CHECK(std::ranges::search_n(found, 64, secret).empty());
    }
  }
}

TEST_CASE_METHOD(Fixture, "New memory holds nothing that the application freed") {
  const Memory kind = GENERATE(from_range(usm_kinds));
  CAPTURE(kind);
  constexpr std::uint8_t secret = 0x5C;
  constexpr std::size_t size = 300'000;
  // Blocks this small come from the heap. Some stay, so that it keeps the holes between them.
  std::vector<Bytes> blocks(512, Bytes(40'000, secret));
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    if (index % 16 != 0) blocks[index] = Bytes();
  }
  std::vector<Pointer> fresh;
  while (fresh.size() < 32) {
    fresh.push_back(allocate(*this, kind, size));
    const Bytes found = contents_of(queue, fresh.back().get(), size);
    REQUIRE(std::ranges::search_n(found, 64, secret).empty());
  }
}

TEST_CASE_METHOD(Fixture, "leak a buffer and an allocation", "[.child]") {
  // Never released, but not lost, which a leak checker would report too.
  static std::array<void* volatile, 2> kept;
  const Buffer buffer = upload(Bytes(1234));
  ok(clRetainMemObject(buffer));
  kept[0] = cl_mem{buffer};
  CHECK(create(LOOK_UP(clDeviceMemAllocINTEL), context, device, nullptr, 4321, 0) != nullptr);
  const cl_image_format format{CL_R, CL_FLOAT};
  kept[1] = create(clCreateImage2D, context, 0, &format, 4, 4, 0, nullptr);
  CHECK(kept[0] != kept[1]);
}

TEST_CASE("On request the log gives the accounts at exit, and what was never released") {
  const Outcome outcome = run_child("leak a buffer and an allocation", {{"CLUTCH_LOG", "memory"}});
  CAPTURE(outcome.errors);
  CHECK(outcome.passed);
  for (const char* part :
       {"device memory: ", "never released: cl_mem 0x", ", 1234 bytes",
        "never released: device USM 0x", ", 4321 bytes", "never released: cl_mem (image) 0x"}) {
    CHECK(contains(outcome.errors, part));
  }
  CHECK(!contains(outcome.errors, "cl_command_queue"));
  CHECK(run_child("leak a buffer and an allocation", {{"CLUTCH_LOG", "error"}}).errors.empty());
}

TEST_CASE_METHOD(Native, "Native work finds what an earlier read has brought") {
  const Buffer buffer = upload(Bytes(16, 7));
  Bytes brought(16);
  Bytes found;
  Work look = [&](void*, void* const*) {
    found = brought;
    return CL_SUCCESS;
  };
  ok(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 16, brought.data(), 0, nullptr, nullptr));
  ok(enqueue_work(queue, look, {}));
  ok(clFinish(queue));
  CHECK(found == Bytes(16, 7));
}

TEST_CASE_METHOD(Native, "A freed pointer serves neither as a buffer nor as host memory") {
  const Memory kind = GENERATE(Memory::device, Memory::shared);
  void* const freed = allocate(*this, kind, 1 << 20).get();
  CHECK(refusal(wrap_pointer, context, device, 0, 8, freed) == CL_INVALID_VALUE);
  CHECK(clEnqueueReadBuffer(queue, make_buffer(8), CL_TRUE, 0, 8, freed, 0, nullptr, nullptr) ==
        CL_INVALID_VALUE);
}

}  // namespace
}  // namespace clutch::test
