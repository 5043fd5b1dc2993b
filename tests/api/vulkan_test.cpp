// Sharing with a real Vulkan driver. tests/standin/ has the cases that need none.

#include <unistd.h>

#include <deque>

#include "support/features.h"
#include "support/semaphore.h"
#include "support/vulkan_peer.h"

namespace clutch::test {
namespace {

constexpr std::size_t word_count = 1 << 14;
constexpr unsigned import_count = 3;

/// A context that has imported Vulkan's memory several times. Vulkan made the semaphore that starts
/// its work, and it has exported the one that ends it.
struct Sharer : Fixture {
  Sharer(const vulkan::Peer& vulkan, int memory)
      : start_in_vulkan(vulkan.make_semaphore(start_descriptor)),
        start(*this, {CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, cl_properties(start_descriptor)}),
        end(*this, {CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
                    CL_SEMAPHORE_EXPORT_HANDLE_TYPES_LIST_END_KHR}),
        end_in_vulkan(
            vulkan.import_semaphore(info<int>(LOOK_UP(clGetSemaphoreHandleForTypeKHR), end.get(),
                                              device, CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR))) {
    while (imports.size() < import_count) {
      const std::array<cl_properties, 6> properties{
          CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, cl_properties(dup(memory)),
          CL_MEM_DEVICE_HANDLE_LIST_KHR,           reinterpret_cast<cl_properties>(device),
          CL_MEM_DEVICE_HANDLE_LIST_END_KHR,       0};
      imports.emplace_back(create(clCreateBufferWithProperties, context, properties.data(), 0,
                                  word_count * sizeof(cl_uint), nullptr));
    }
  }

  void enqueue_turn(cl_uint addend) const {
    ok(start.wait(queue));
    for (const Buffer& buffer : imports) {
      ok(LOOK_UP(clEnqueueAcquireExternalMemObjectsKHR)(queue, 1, buffer.address(), 0, nullptr,
                                                        nullptr));
      run(step, {{word_count}}, buffer, addend);
      ok(LOOK_UP(clEnqueueReleaseExternalMemObjectsKHR)(queue, 1, buffer.address(), 0, nullptr,
                                                        nullptr));
    }
    ok(end.signal(queue));
  }

  const Kernel step = build_kernel(R"(
    kernel void step_on(global uint* words, uint addend) {
      words[get_global_id(0)] = words[get_global_id(0)] * 3 + addend;
    })");
  int start_descriptor = -1;
  const vulkan::Handle start_in_vulkan;
  const Semaphore start;
  const Semaphore end;
  const vulkan::Handle end_in_vulkan;
  std::deque<Buffer> imports;
};

TEST_CASE("Two contexts take turns at Vulkan's memory, through several imports each",
          "[hardware]") {
  const std::optional<vulkan::Peer> vulkan = vulkan::Peer::open(all_devices().at(0));
  if (skips_without("vulkan", vulkan.has_value()) || !vulkan) return;
  int memory = -1;
  const std::span words(
      static_cast<cl_uint*>(vulkan->make_memory(word_count * sizeof(cl_uint), memory)), word_count);
  const std::array<Sharer, 2> sharers{{{*vulkan, memory}, {*vulkan, memory}}};
  close(memory);

  std::vector<cl_uint> expected(word_count);
  std::ranges::copy(expected, words.begin());
  for (cl_uint turn = 0; turn < 20; ++turn) {
    words[turn] = expected[turn] = 1000 + turn;
    const Sharer& sharer = sharers[turn % sharers.size()];
    vulkan->signal(sharer.start_in_vulkan);
    sharer.enqueue_turn(turn);
    vulkan->wait(sharer.end_in_vulkan);
    for (cl_uint& word : expected) {
      for (unsigned each = 0; each < import_count; ++each) word = word * 3 + turn;
    }
    REQUIRE(std::ranges::equal(words, expected));
  }
}

}  // namespace
}  // namespace clutch::test
