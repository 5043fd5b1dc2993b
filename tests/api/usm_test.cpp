#include <cstring>
#include <thread>

#include "support/features.h"
#include "support/pointers.h"

namespace clutch::test {
namespace {

struct Usm : Fixture {
  /// The allocating call for that kind.
  void* call(Memory kind, cl_context in, const cl_mem_properties_intel* properties,
             std::size_t size, cl_uint alignment, cl_int* code) const {
    if (kind == Memory::host) return host_alloc(in, properties, size, alignment, code);
    return (kind == Memory::device ? device_alloc : shared_alloc)(in, device, properties, size,
                                                                  alignment, code);
  }

  cl_int refused(Memory kind, std::vector<cl_mem_properties_intel> properties,
                 std::size_t size = 64, cl_uint alignment = 0) const {
    properties.push_back(0);
    cl_int code = CL_SUCCESS;
    void* pointer = call(kind, context, properties.data(), size, alignment, &code);
    CHECK((pointer == nullptr) == (code != CL_SUCCESS));
    ok(free(context, pointer));
    return code;
  }

  template <class T>
  T ask(const void* pointer, cl_mem_info_intel name) const {
    return info<T>(query, context.get(), pointer, name);
  }

  clHostMemAllocINTEL_fn host_alloc = LOOK_UP(clHostMemAllocINTEL);
  clDeviceMemAllocINTEL_fn device_alloc = LOOK_UP(clDeviceMemAllocINTEL);
  clSharedMemAllocINTEL_fn shared_alloc = LOOK_UP(clSharedMemAllocINTEL);
  clMemFreeINTEL_fn free = LOOK_UP(clMemFreeINTEL);
  clMemBlockingFreeINTEL_fn blocking_free = LOOK_UP(clMemBlockingFreeINTEL);
  clGetMemAllocInfoINTEL_fn query = LOOK_UP(clGetMemAllocInfoINTEL);
};

TEST_CASE_METHOD(Usm, "A device reports USM of every kind but the system's") {
  CHECK(contains(info_string(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS),
                 "cl_intel_unified_shared_memory"));
  for (const cl_device_info name :
       {CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL,
        CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL,
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL}) {
    CHECK((device_info<cl_bitfield>(name) & CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL) != 0);
  }
  CHECK(device_info<cl_bitfield>(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL) == 0);
}

TEST_CASE_METHOD(Usm, "Any pointer into a USM allocation tells what the allocation is") {
  const auto [kind, type] =
      GENERATE(table<Memory, cl_uint>({{Memory::host, CL_MEM_TYPE_HOST_INTEL},
                                       {Memory::device, CL_MEM_TYPE_DEVICE_INTEL},
                                       {Memory::shared, CL_MEM_TYPE_SHARED_INTEL}}));
  const cl_mem_properties_intel properties[] = {CL_MEM_ALLOC_FLAGS_INTEL,
                                                CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 0};
  auto* base = static_cast<char*>(call(kind, context, properties, 1000, 128, nullptr));
  CHECK(reinterpret_cast<std::uintptr_t>(base) % 128 == 0);
  for (const char* pointer : {base, base + 1, base + 999}) {
    CHECK(ask<cl_uint>(pointer, CL_MEM_ALLOC_TYPE_INTEL) == type);
    CHECK(ask<void*>(pointer, CL_MEM_ALLOC_BASE_PTR_INTEL) == base);
    CHECK(ask<std::size_t>(pointer, CL_MEM_ALLOC_SIZE_INTEL) == 1000);
    CHECK(ask<cl_device_id>(pointer, CL_MEM_ALLOC_DEVICE_INTEL) ==
          (kind == Memory::host ? nullptr : device));
    CHECK(ask<cl_bitfield>(pointer, CL_MEM_ALLOC_FLAGS_INTEL) == CL_MEM_ALLOC_WRITE_COMBINED_INTEL);
  }
  CHECK(ask<cl_uint>(base + 1000, CL_MEM_ALLOC_TYPE_INTEL) == CL_MEM_TYPE_UNKNOWN_INTEL);

  char small = 0;
  CHECK(query(context, base, CL_MEM_ALLOC_TYPE_INTEL, 1, &small, nullptr) == CL_INVALID_VALUE);
  CHECK(query(context, base, CL_MEM_SIZE, 0, nullptr, nullptr) == CL_INVALID_VALUE);
  CHECK(query(nullptr, base, CL_MEM_ALLOC_TYPE_INTEL, 0, nullptr, nullptr) == CL_INVALID_CONTEXT);
  ok(free(context, base));
}

TEST_CASE_METHOD(Usm, "A query on any other pointer succeeds, with type unknown") {
  const Fixture other;
  const Pointer elsewhere = allocate(other, Memory::device, 64);
  const Pointer svm = allocate(*this, Memory::coarse_svm, 64);
  const void* freed = allocate(*this, Memory::shared, 4096).get();
  for (const void* pointer :
       std::vector<const void*>{nullptr, &other, elsewhere.get(), svm.get(), freed}) {
    CHECK(ask<cl_uint>(pointer, CL_MEM_ALLOC_TYPE_INTEL) == CL_MEM_TYPE_UNKNOWN_INTEL);
    CHECK(ask<void*>(pointer, CL_MEM_ALLOC_BASE_PTR_INTEL) == nullptr);
    CHECK(ask<std::size_t>(pointer, CL_MEM_ALLOC_SIZE_INTEL) == 0);
    CHECK(ask<cl_device_id>(pointer, CL_MEM_ALLOC_DEVICE_INTEL) == nullptr);
    CHECK(ask<cl_bitfield>(pointer, CL_MEM_ALLOC_FLAGS_INTEL) == 0);
  }
}

TEST_CASE_METHOD(Usm, "A bad USM allocation gets the extension's error") {
  constexpr cl_mem_properties_intel flags = CL_MEM_ALLOC_FLAGS_INTEL;
  constexpr cl_mem_properties_intel on_device = CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL;
  constexpr cl_mem_properties_intel on_host = CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  for (const Memory kind : usm_kinds) {
    CAPTURE(kind);
    cl_int code = CL_SUCCESS;
    CHECK(call(kind, nullptr, nullptr, 64, 0, &code) == nullptr);
    CHECK(code == CL_INVALID_CONTEXT);
    CHECK(refused(kind, {flags, 0}, 1, 1) == CL_SUCCESS);
    CHECK(refused(kind, {}, 64, 3) == CL_INVALID_VALUE);
    CHECK(refused(kind, {}, 64, 256) == CL_INVALID_VALUE);
    CHECK(refused(kind, {}, 0) == CL_INVALID_BUFFER_SIZE);
    CHECK(refused(kind, {}, device_info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) + 1) ==
          CL_INVALID_BUFFER_SIZE);
    CHECK(refused(kind, {CL_MEM_SIZE, 1}) == CL_INVALID_PROPERTY);
    CHECK(refused(kind, {flags, 0, flags, 0}) == CL_INVALID_PROPERTY);
    CHECK(refused(kind, {flags, 1 << 10}) == CL_INVALID_PROPERTY);
    CHECK(refused(kind, {flags, on_device | on_host}) == CL_INVALID_PROPERTY);
    for (const cl_mem_properties_intel placement : {on_device, on_host}) {
      CHECK(refused(kind, {flags, placement}) ==
            (kind == Memory::shared ? CL_SUCCESS : CL_INVALID_PROPERTY));
    }
  }
  CHECK(refusal(device_alloc, context, nullptr, nullptr, 64, 0) == CL_INVALID_DEVICE);
  CHECK(refusal(shared_alloc, context, reinterpret_cast<cl_device_id>(queue.get()), nullptr, 64,
                0) == CL_INVALID_DEVICE);
  if (!skips_without("second-device", devices.size() > 1)) {
    const Context first(create(clCreateContext, nullptr, 1, &device, nullptr, nullptr));
    CHECK(refusal(device_alloc, first, devices[1], nullptr, 64, 0) == CL_INVALID_DEVICE);
    CHECK(refusal(shared_alloc, first, devices[1], nullptr, 64, 0) == CL_INVALID_DEVICE);
  }
}

TEST_CASE_METHOD(Usm, "A shared allocation with no device serves them all") {
  auto* bytes = static_cast<std::uint8_t*>(create(shared_alloc, context, nullptr, nullptr, 64, 0));
  CHECK(ask<cl_device_id>(bytes, CL_MEM_ALLOC_DEVICE_INTEL) == nullptr);
  std::memset(bytes, 0, 64);
  const Kernel add = build_kernel(add_source);
  set_arguments(add, At{bytes}, cl_uchar{1});
  std::uint8_t runs = 0;
  for (cl_device_id each : devices) {
    const Queue own = make_queue(0, each);
    const bool reaches = share_pointers(device, each);
    CHECK(enqueue(own, add, {{64}}) == (reaches ? CL_SUCCESS : CL_INVALID_OPERATION));
    ok(clFinish(own));
    runs += reaches ? 1 : 0;
  }
  CHECK(Bytes(bytes, bytes + 64) == Bytes(64, runs));
  ok(free(context, bytes));
}

TEST_CASE_METHOD(Usm, "Only the start of a live USM allocation can be freed") {
  const Fixture other;
  const Pointer elsewhere = allocate(other, Memory::device, 64);
  const Pointer svm = allocate(*this, Memory::coarse_svm, 64);
  for (const clMemFreeINTEL_fn release : {free, blocking_free}) {
    for (const Memory kind : usm_kinds) {
      auto* pointer = static_cast<char*>(call(kind, context, nullptr, 64, 0, nullptr));
      CHECK(release(nullptr, pointer) == CL_INVALID_CONTEXT);
      CHECK(release(context, pointer + 1) == CL_INVALID_VALUE);
      clSVMFree(context, pointer);
      CHECK(release(context, pointer) == CL_SUCCESS);
      CHECK(release(context, pointer) == CL_INVALID_VALUE);
    }
    CHECK(release(context, nullptr) == CL_SUCCESS);
    CHECK(release(context, this) == CL_INVALID_VALUE);
    CHECK(release(context, elsewhere.get()) == CL_INVALID_VALUE);
    CHECK(release(context, svm.get()) == CL_INVALID_VALUE);
  }
}

TEST_CASE_METHOD(Usm, "A blocking free waits for the commands that may use the memory") {
  const bool indirectly = GENERATE(false, true);
  void* pointer = call(Memory::device, context, nullptr, 64, 0, nullptr);
  const Pointer unrelated = allocate(*this, Memory::device, 64);
  const Kernel add = build_kernel(add_source);
  set_arguments(add, At{indirectly ? unrelated.get() : pointer}, cl_uchar{1});
  const cl_bool yes = indirectly;
  ok(clSetKernelExecInfo(add, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof yes, &yes));

  // It must not wait for this, which nothing sets free.
  const Gate never(context);
  const Queue stuck = make_queue();
  ok(clEnqueueMarkerWithWaitList(stuck, 1, never.address(), nullptr));

  const Gate gate(context);
  Event launched;
  ok(clEnqueueMarkerWithWaitList(queue, 1, gate.address(), nullptr));
  ok(enqueue(queue, add, {{64}}, launched.out()));
  const std::jthread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    gate.open();
  });
  CHECK(blocking_free(context, pointer) == CL_SUCCESS);
  CHECK(status_of(launched) == CL_COMPLETE);
}

TEST_CASE_METHOD(Usm, "A plain free does not wait, and its memory outlasts the commands on it") {
  const Bytes bytes = random_bytes(5000, 1);
  Pointer first = allocate(*this, Memory::device, bytes);
  Bytes result(bytes.size());
  const Gate gate(context);
  ok(clEnqueueSVMMemcpy(queue, CL_FALSE, result.data(), first.get(), bytes.size(), 1,
                        gate.address(), nullptr));
  first.reset();
  const Pointer second = allocate(*this, Memory::device, Bytes(bytes.size()));
  gate.open();
  ok(clFinish(queue));
  CHECK(result == bytes);
}

}  // namespace
}  // namespace clutch::test
