// Round trips between Vulkan and OpenCL through external semaphores.

#include <array>
#include <cstdint>
#include <memory>

#include "graphics/graphics.h"
#include "support/vulkan_peer.h"

namespace bench {
namespace {

using clutch::vulkan::Handle;
using Vulkan = clutch::vulkan::Peer;

#define FIND(name) extension_function<name##_t>(cl.device, #name)

/// A semaphore of Vulkan's, imported into OpenCL.
struct SharedSemaphore {
  SharedSemaphore(const Vulkan& vulkan, const Workbench& cl) {
    int descriptor = -1;
    in_vulkan = vulkan.make_semaphore(descriptor);
    const std::array<cl_semaphore_properties_khr, 8> properties{
        CL_SEMAPHORE_TYPE_KHR,
        CL_SEMAPHORE_TYPE_BINARY_KHR,
        CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
        static_cast<cl_ulong>(descriptor),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR,
        reinterpret_cast<cl_ulong>(cl.device()),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_END_KHR,
        0};
    cl_int code = CL_SUCCESS;
    in_opencl = FIND(clCreateSemaphoreWithPropertiesKHR)(cl.context(), properties.data(), &code);
    check(code, "clCreateSemaphoreWithPropertiesKHR");
    owner.reset(in_opencl, FIND(clReleaseSemaphoreKHR));
  }

  Handle in_vulkan;
  cl_semaphore_khr in_opencl;
  std::shared_ptr<_cl_semaphore_khr> owner;
};

/// The kernel counts the trips. In Vulkan's memory, the host checks that count after each.
auto round_trips(bool shares_memory) {
  return [=](Subject& subject, std::size_t /*count*/) {
    const Workbench cl(subject);
    need_extension(cl.device, "cl_khr_external_semaphore_opaque_fd");
    need_extension(cl.device, "cl_khr_external_memory_opaque_fd");
    static const std::optional<Vulkan> opened = Vulkan::open(cl.device());
    if (!opened) throw Unsupported();
    const Vulkan& vulkan = *opened;
    const SharedSemaphore drawn(vulkan, cl);
    const SharedSemaphore computed(vulkan, cl);
    cl::Buffer counter = cl.upload(std::vector<Word>{0});
    volatile Word* shared = nullptr;
    if (shares_memory) {
      constexpr std::size_t size = 1 << 16;
      int descriptor = -1;
      shared = static_cast<Word*>(vulkan.make_memory(size, descriptor));
      *shared = 0;
      const std::array<cl_mem_properties, 6> properties{
          CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, static_cast<cl_ulong>(descriptor),
          CL_MEM_DEVICE_HANDLE_LIST_KHR,           reinterpret_cast<cl_ulong>(cl.device()),
          CL_MEM_DEVICE_HANDLE_LIST_END_KHR,       0};
      cl_int code = CL_SUCCESS;
      counter = cl::Buffer(clCreateBufferWithProperties(cl.context(), properties.data(),
                                                        CL_MEM_READ_WRITE, size, nullptr, &code));
      check(code, "clCreateBufferWithProperties");
    }
    const cl::Kernel count = cl.kernel("kernel void count(global uint* n) { ++*n; }", counter);
    const auto wait = FIND(clEnqueueWaitSemaphoresKHR);
    const auto signal = FIND(clEnqueueSignalSemaphoresKHR);
    const auto acquire = FIND(clEnqueueAcquireExternalMemObjectsKHR);
    const auto release = FIND(clEnqueueReleaseExternalMemObjectsKHR);
    Word trips = 0;
    const double time = warm_median_seconds([&] {
      vulkan.signal(drawn.in_vulkan);
      check(wait(cl.queue(), 1, &drawn.in_opencl, nullptr, 0, nullptr, nullptr), "the wait");
      if (shared) check(acquire(cl.queue(), 1, &counter(), 0, nullptr, nullptr), "the acquire");
      cl.queue.enqueueNDRangeKernel(count, cl::NullRange, 1, 1);
      if (shared) check(release(cl.queue(), 1, &counter(), 0, nullptr, nullptr), "the release");
      check(signal(cl.queue(), 1, &computed.in_opencl, nullptr, 0, nullptr, nullptr), "the signal");
      cl.queue.flush();
      vulkan.wait(computed.in_vulkan);
      ++trips;
      expect(!shared || *shared == trips);
    });
    cl.queue.finish();
    expect(shared || cl.read<Word>(counter)[0] == trips);
    return 1e6 * time;
  };
}

#undef FIND

}  // namespace

std::vector<Row> vulkan_rows() {
  return {
      {"vulkan-round-trip", "us",
       "Vulkan signals, OpenCL waits, runs a small kernel and signals, and Vulkan waits",
       round_trips(false)},
      {"vulkan-shared-memory", "us", "the same, with the kernel's buffer acquired from Vulkan",
       round_trips(true)},
  };
}

}  // namespace bench
