#include "support/command_buffer.h"

#include <algorithm>

#include "support/commands.h"

namespace clutch::test {
namespace {

struct Recorded : Fixture {
  /// Records additions of 1, 2 and 3, with the kernel's argument changed between them.
  void record_additions() const {
    for (const cl_uchar value : {1, 2, 3}) {
      set_arguments(add, buffer, value);
      ok(commands.launch(add, start.size()));
    }
  }

  Bytes start = random_bytes(64, 1);
  Buffer buffer = upload(start);
  Kernel add = build_kernel(add_source);
  Commands commands{queue};
};

TEST_CASE_METHOD(Recorded, "A command buffer keeps the arguments that each launch had") {
  record_additions();
  ok(commands.finalize());
  set_arguments(add, buffer, cl_uchar{100});
  add.reset();
  for (int run = 0; run < 5; ++run) ok(commands.enqueue());
  CHECK(read<std::uint8_t>(buffer) == added(start, 5 * 6));
}

TEST_CASE_METHOD(Recorded, "A command buffer runs fills, copies and launches in order") {
  const Buffer other = make_buffer(start.size());
  const std::uint8_t seven = 7;
  const std::size_t zero = 0;
  const std::size_t half = start.size() / 2;
  ok(commands.record("clCommandFillBufferKHR", buffer.get(), &seven, sizeof seven, half, half));
  record_additions();
  ok(commands.record("clCommandCopyBufferKHR", buffer.get(), other.get(), zero, zero, 2 * half));
  record_additions();
  ok(commands.finalize());
  ok(commands.enqueue());

  std::fill_n(&start[half], half, seven);
  CHECK(read<std::uint8_t>(other) == added(start, 6));
  CHECK(read<std::uint8_t>(buffer) == added(start, 12));
}

TEST_CASE_METHOD(Recorded, "Each run of a command buffer sees what another device wrote") {
  record_additions();
  ok(commands.finalize());
  const Queue other = make_queue(0, devices.back());
  for (const std::uint8_t value : {10, 20}) {
    const Event filled = fill(other, buffer, value);
    ok(commands.enqueue(filled));
    ok(clFinish(queue));
    CHECK(read_buffer<std::uint8_t>(other, buffer) == Bytes(start.size(), value + 6));
  }
}

TEST_CASE_METHOD(Recorded, "A command buffer behind a failed event runs nothing") {
  record_additions();
  ok(commands.finalize());
  const Event gate(create(clCreateUserEvent, context));
  Event run;
  ok(commands.enqueue(gate, run.out()));
  ok(clSetUserEventStatus(gate, -1));
  CHECK(clWaitForEvents(1, run.address()) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  CHECK(read<std::uint8_t>(buffer) == start);
}

TEST_CASE_METHOD(Recorded, "A command buffer records until it is finalized, and runs from then") {
  CHECK(commands.launch(add, 1) == CL_INVALID_KERNEL_ARGS);
  record_additions();
  CHECK(commands.enqueue() == CL_INVALID_OPERATION);
  ok(commands.finalize());
  CHECK(commands.finalize() == CL_INVALID_OPERATION);
  CHECK(commands.launch(add, 1) == CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace clutch::test
