#include <algorithm>

#include "support/commands.h"
#include "support/fuzzing.h"

namespace clutch::test {
namespace {

/// Makes calls whose handles, sizes and flags are as often wrong as right. Host pointers are always
/// good for what the call may take from them.
class Fuzzer {
 public:
  Fuzzer(const Fixture& fixture, cl_program program, Random& random)
      : fixture_(fixture), random_(random), kernel_(create(clCreateKernel, program, "k")) {
    queues_.push_back(fixture.make_queue());
// Commands in no order race for the buffers, which is the application's doing.
#ifndef __SANITIZE_THREAD__
    queues_.push_back(
        fixture.make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE,
                           fixture.devices.back()));
#endif
    buffers_.push_back(fixture.make_buffer(largest));
  }

  ~Fuzzer() {
    for (const Event& event : events_) clSetUserEventStatus(event, CL_COMPLETE);
    for (const Queue& queue : queues_) clFinish(queue);
  }

  cl_int call() {
    cl_command_queue queue = pick<cl_command_queue>(queues_);
    cl_mem buffer = pick<cl_mem>(buffers_);
    cl_event after = pick<cl_event>(events_);
    const cl_uint waits = random_() % 2;
    const cl_event* list = (waits == 1) != one_in(20) ? &after : nullptr;
    const std::array origin{number(), number(), small()};
    const std::array region{number(), small(), small()};
    Event event;
    cl_int code = CL_SUCCESS;
    switch (random_() % 14) {
      case 0:
        keep(buffers_, clCreateBuffer(fixture_.context, flags(), number(), nullptr, &code));
        break;
      case 1:
        keep(buffers_, clCreateSubBuffer(buffer, flags(), CL_BUFFER_CREATE_TYPE_REGION,
                                         origin.data(), &code));
        break;
      case 2:
        keep(events_, clCreateUserEvent(fixture_.context, &code));
        break;
      case 3:
        return clSetUserEventStatus(pick<cl_event>(events_), one_in(4) ? -1 : CL_COMPLETE);
      case 4:
        code = clEnqueueWriteBuffer(queue, buffer, CL_FALSE, number(), number(), source_.data(),
                                    waits, list, event.out());
        break;
      case 5:
        code = clEnqueueReadBuffer(queue, buffer, CL_FALSE, number(), number(),
                                   sinks_.emplace_back(largest).data(), waits, list, event.out());
        break;
      case 6:
        code = clEnqueueCopyBuffer(queue, buffer, pick<cl_mem>(buffers_), number(), number(),
                                   number(), waits, list, event.out());
        break;
      case 7:
        code = clEnqueueCopyBufferRect(queue, buffer, pick<cl_mem>(buffers_), origin.data(),
                                       region.data(), region.data(), number(), number(), 0, 0,
                                       waits, list, event.out());
        break;
      case 8:
        code = clEnqueueFillBuffer(queue, buffer, source_.data(), number(), number(), number(),
                                   waits, list, event.out());
        break;
      case 9:
        if (void* mapped = clEnqueueMapBuffer(queue, buffer, CL_FALSE, random_() % 8, number(),
                                              number(), waits, list, nullptr, &code)) {
          code = clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, event.out());
        }
        break;
      case 10:
        return clSetKernelArg(kernel_, random_() % 3, one_in(4) ? number() : sizeof(cl_mem),
                              one_in(4) ? nullptr : &buffer);
      case 11: {
        const std::array global{small(), small(), one_in(20) ? SIZE_MAX : small()};
        code = clEnqueueNDRangeKernel(
            queue, kernel_, random_() % 5, one_in(2) ? origin.data() : nullptr, global.data(),
            one_in(2) ? region.data() : nullptr, waits, list, event.out());
        break;
      }
      case 12:
        code =
            clEnqueueMigrateMemObjects(queue, 1, &buffer, random_() % 5, waits, list, event.out());
        break;
      default:
        if (buffers_.size() > 1) buffers_.pop_back();
        code = clEnqueueBarrierWithWaitList(queue, waits, list, event.out());
    }
    if (event) events_.push_back(std::move(event));
    return code;
  }

 private:
  static constexpr std::size_t largest = 1024;

  bool one_in(unsigned odds) { return random_() % odds == 0; }
  std::size_t small() { return random_() % 4; }
  std::size_t number() {
    if (one_in(8))
      return any_of(random_,
                    std::array{SIZE_MAX, SIZE_MAX - 255, SIZE_MAX / 2 + 1, std::size_t{1} << 48});
    return any_of(random_, std::array<std::size_t, 10>{0, 0, 0, 1, 4, 16, 128, 256, 1000, largest});
  }
  cl_mem_flags flags() { return one_in(2) ? 0 : 1U << random_() % 13 | 1U << random_() % 13; }

  template <class Handle, class List>
  Handle pick(const List& list) {
    if (list.empty() || one_in(30)) return nullptr;
    if (one_in(30)) return reinterpret_cast<Handle>(kernel_.get());
    return list[random_() % list.size()];
  }

  template <class List, class Handle>
  static void keep(List& list, Handle handle) {
    if (handle) list.emplace_back(handle);
  }

  const Fixture& fixture_;
  Random& random_;
  const Bytes source_ = Bytes(largest, 7);
  std::vector<Bytes> sinks_;
  Kernel kernel_;
  std::vector<Queue> queues_;
  std::vector<Buffer> buffers_;
  std::vector<Event> events_;
};

TEST_CASE_METHOD(Fixture, "Random calls, right and wrong, leave other buffers alone", "[fuzz]") {
  const Program program =
      build("kernel void k(global uchar* to, local int* spare) { if (to) *to = 1; }");
  const Bytes contents = random_bytes(1024, 1);
  std::size_t accepted = 0;
  std::size_t refused = 0;
  fuzz(30, [&](Random& random) {
    const Buffer bystander = upload(contents);
    {
      Fuzzer fuzzer(*this, program, random);
      for (int turn = 0; turn < 200; ++turn) ++(fuzzer.call() == CL_SUCCESS ? accepted : refused);
    }
    REQUIRE(read<std::uint8_t>(bystander) == contents);
  });
  CHECK(std::min(accepted, refused) > (accepted + refused) / 5);
}

}  // namespace
}  // namespace clutch::test
