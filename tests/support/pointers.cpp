#include "support/pointers.h"

namespace clutch::test {

Pointer allocate(const Fixture& fixture, Memory kind, std::size_t size) {
  cl_context context = fixture.context;
  if (is_svm(kind)) {
    const bool fine = kind == Memory::fine_svm &&
                      (fixture.device_info<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES) &
                       CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
    void* memory = clSVMAlloc(context, fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0, size, 0);
    ok(memory ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
    return {static_cast<std::uint8_t*>(memory), [=](void* freed) { clSVMFree(context, freed); }};
  }
  const auto release = LOOK_UP(clMemFreeINTEL);
  const auto for_device =
      kind == Memory::device ? LOOK_UP(clDeviceMemAllocINTEL) : LOOK_UP(clSharedMemAllocINTEL);
  void* memory = kind == Memory::host
                     ? create(LOOK_UP(clHostMemAllocINTEL), context, nullptr, size, 0)
                     : create(for_device, context, fixture.device, nullptr, size, 0);
  return {static_cast<std::uint8_t*>(memory), [=](void* freed) { release(context, freed); }};
}

Pointer allocate(const Fixture& fixture, Memory kind, const Bytes& contents) {
  Pointer pointer = allocate(fixture, kind, contents.size());
  const Queue queue = fixture.make_queue();
  ok(clEnqueueSVMMemcpy(queue, CL_TRUE, pointer.get(), contents.data(), contents.size(), 0, nullptr,
                        nullptr));
  return pointer;
}

Bytes contents_of(cl_command_queue queue, const void* pointer, std::size_t size) {
  Bytes bytes(size);
  ok(LOOK_UP(clEnqueueMemcpyINTEL)(queue, CL_TRUE, bytes.data(), pointer, size, 0, nullptr,
                                   nullptr));
  return bytes;
}

bool share_pointers(cl_device_id one, cl_device_id other) {
  const auto api_of = [](cl_device_id device) {
    return info<cl_native_api_clutch>(clGetDeviceInfo, device, CL_DEVICE_NATIVE_API_CLUTCH);
  };
  return api_of(one) == api_of(other) || api_of(one) == CL_NATIVE_API_CPU_CLUTCH ||
         api_of(other) == CL_NATIVE_API_CPU_CLUTCH;
}

std::uint64_t bytes_copied() {
  std::uint64_t total = 0;
  for (cl_device_id device : all_devices()) {
    for (const cl_device_info kind :
         {CL_DEVICE_DEVICE_MEMORY_ACCOUNT_CLUTCH, CL_DEVICE_PINNED_MEMORY_ACCOUNT_CLUTCH,
          CL_DEVICE_MANAGED_MEMORY_ACCOUNT_CLUTCH}) {
      total += account_of(device, kind).bytes_in;
    }
  }
  return total;
}

}  // namespace clutch::test
