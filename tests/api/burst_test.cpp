#include <CL/cl_clutch_native.h>

#include <array>
#include <span>

#include "support/commands.h"

namespace clutch::test {
namespace {

// The order of these launches, and each one's arguments and range, all show in the result.
constexpr const char* steps_source = R"(
  kernel void scale(global uint* words, uint salt) {
    words[get_global_id(0)] = words[get_global_id(0)] * 31 + salt;
  }
  kernel void flip(global uint* words, uint salt) { words[get_global_id(0)] ^= salt; })";

TEST_CASE_METHOD(Fixture, "Many launches run in order, each with its own arguments") {
  // A flush keeps a launch out of a burst.
  const bool flushes = GENERATE(false, true);
  const Program program = build(steps_source);
  const std::array kernels{Kernel(create(clCreateKernel, program, "scale")),
                           Kernel(create(clCreateKernel, program, "flip"))};
  std::array expected{std::vector<cl_uint>(4, 1), std::vector<cl_uint>(4, 2)};
  const std::array buffers{upload(expected[0]), upload(expected[1])};

  // The steps are worked out first, so that they can be enqueued as fast as the API allows.
  struct Step {
    cl_kernel kernel;
    cl_mem buffer;
    cl_uint salt;
    std::size_t size;
  };
  std::vector<Step> steps;
  for (cl_uint index = 0; index < 3000; ++index) {
    const bool flips = index % 4 == 3;
    const std::size_t which = index % 7 % 2;
    steps.push_back({kernels[flips ? 1 : 0], buffers[which], index % 5 ? 9 : index, 1 + index % 3});
    for (cl_uint& word : std::span(expected[which]).first(steps.back().size)) {
      word = flips ? word ^ steps.back().salt : word * 31 + steps.back().salt;
    }
  }
  cl_int codes = CL_SUCCESS;
  for (const Step& step : steps) {
    codes |= clSetKernelArg(step.kernel, 0, sizeof(cl_mem), &step.buffer);
    codes |= clSetKernelArg(step.kernel, 1, sizeof step.salt, &step.salt);
    codes |= clEnqueueNDRangeKernel(queue, step.kernel, 1, nullptr, &step.size, nullptr, 0, nullptr,
                                    nullptr);
    if (flushes) codes |= clFlush(queue);
  }
  REQUIRE(codes == CL_SUCCESS);
  CHECK(read<cl_uint>(buffers[0]) == expected[0]);
  CHECK(read<cl_uint>(buffers[1]) == expected[1]);
}

TEST_CASE_METHOD(Fixture, "A launch sees all that came before it, while the device is behind") {
  // Each launch also leaves the words that it is about to overwrite in other units' caches.
  const Kernel pass = build_kernel(R"(
    kernel void pass(global const uint* restrict from, global uint* to, uint turns) {
      const uint id = get_global_id(0), size = get_global_size(0);
      uint wait = to[(id + size / 2) % size] | 1;
      for (uint turn = id == 0 ? 0 : turns; turn < turns; ++turn) wait = wait * wait | 1;
      to[id] = wait == 0 ? 0 : from[(id + 1031) % size] + 1;
    })");
  constexpr std::size_t size = 4096;
  const std::array buffers{upload(std::vector<cl_uint>(size)), upload(std::vector<cl_uint>(size))};
  const Queue other = make_queue();
  const auto launch = [&](cl_command_queue on, cl_uint step) {
    set_arguments(pass, buffers[step % 2], buffers[1 - step % 2], cl_uint{5000});
    ok(enqueue(on, pass, {{size}, {64}}));
  };
  const auto join = [](cl_command_queue from, cl_command_queue to) {
    Event mark;
    ok(clEnqueueMarkerWithWaitList(from, 0, nullptr, mark.out()));
    ok(clEnqueueBarrierWithWaitList(to, 1, mark.address(), nullptr));
  };
  constexpr cl_uint steps = 400;
  std::vector<cl_uint> seen(steps), expected;
  cl_uint passes = 0;
  for (cl_uint step = 0; step < steps; ++step) {
    if (step % 5 == 0) {
      ok(clEnqueueReadBuffer(queue, buffers[step % 2], CL_FALSE, step * sizeof(cl_uint),
                             sizeof(cl_uint), &seen[step], 0, nullptr, nullptr));
    }
    expected.push_back(step % 5 == 0 ? passes : 0);
    if (step % 13 == 0 || step % 11 != 0) ++passes;
    if (step % 13 == 0) {
      join(queue, other);
      launch(other, step);
      join(other, queue);
    } else if (step % 11 == 0) {
      ok(clEnqueueCopyBuffer(queue, buffers[step % 2], buffers[1 - step % 2], 0, 0,
                             size * sizeof(cl_uint), 0, nullptr, nullptr));
    } else {
      launch(queue, step);
    }
    // A flush keeps launches out of a burst.
    ok(clFlush(queue));
  }
  CHECK(read<cl_uint>(buffers[steps % 2]) == std::vector(size, passes));
  CHECK(seen == expected);
}

TEST_CASE_METHOD(Fixture, "Repeated launches keep their own local memory and group size") {
  const Kernel last = build_kernel(R"(
    kernel void last(global uint* sums, local uint* words, uint count) {
      for (uint i = get_local_id(0); i < count; i += get_local_size(0)) words[i] = i;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) == 0) *sums += words[count - 1] + get_local_size(0);
    })");
  const Buffer sum = upload(std::vector<cl_uint>{0});
  const auto most =
      static_cast<cl_uint>(device_info<cl_ulong>(CL_DEVICE_MAX_LOCAL_MEM_SIZE_CLUTCH) / 8);
  cl_uint expected = 0;
  set_argument(last, 0, sum);
  for (cl_uint turn = 0; turn < 100; ++turn) {
    const cl_uint count = turn % 3 == 2 ? most : 1 + turn;
    const std::size_t size = 1 + turn % 4;
    ok(clSetKernelArg(last, 1, count * sizeof(cl_uint), nullptr));
    set_argument(last, 2, count);
    ok(clEnqueueNDRangeKernel(queue, last, 1, nullptr, &size, &size, 0, nullptr, nullptr));
    ok(clFlush(queue));
    expected += count - 1 + size;
  }
  CHECK(read<cl_uint>(sum) == std::vector{expected});
}

TEST_CASE_METHOD(Fixture, "Launches with new arguments queue up behind the kernel's long run",
                 "[hardware]") {
  const Kernel count = build_kernel(R"(
    kernel void count(volatile global uint* total, uint steps) {
      while (steps-- > 0) ++*total;
    })");
  const Buffer total = upload(std::vector<cl_uint>{0});
  cl_uint expected = 0;
  const auto launch = [&](cl_uint steps, cl_event* event) {
    set_arguments(count, total, steps);
    ok(clEnqueueTask(queue, count, 0, nullptr, event));
    ok(clFlush(queue));
    expected += steps;
  };
  for (cl_uint turn = 0; turn < 100; ++turn) launch(turn, nullptr);
  Event long_run;
  launch(5'000'000, long_run.out());
  for (cl_uint turn = 0; turn < 200; ++turn) launch(turn, nullptr);
  CHECK(status_of(long_run) > CL_COMPLETE);
  CHECK(read<cl_uint>(total) == std::vector{expected});
}

TEST_CASE_METHOD(Fixture, "An event from the middle of a burst ends after its own launch") {
  const Kernel add = build_kernel(add_source);
  const Buffer counted = upload(Bytes(1, 0));
  const Buffer later = upload(Bytes(1, 0));
  const Queue reader = make_queue();
  const std::size_t size = 1;
  for (std::uint8_t round = 1; round <= 5; ++round) {
    std::vector<Event> events(200);
    cl_int codes = CL_SUCCESS;
    set_arguments(add, counted, cl_uchar{1});
    for (std::size_t index = 0; index < events.size(); ++index) {
      if (index == 150) set_argument(add, 0, later);
      codes |= clEnqueueNDRangeKernel(queue, add, 1, nullptr, &size, &size, 0, nullptr,
                                      events[index].out());
    }
    REQUIRE(codes == CL_SUCCESS);
    std::uint8_t count = 0;
    ok(clEnqueueReadBuffer(reader, counted, CL_TRUE, 0, 1, &count, 1, events[149].address(),
                           nullptr));
    CHECK(count == static_cast<std::uint8_t>(150 * round));
    ok(clWaitForEvents(1, events.back().address()));
    CHECK(status_of(events[170]) == CL_COMPLETE);
  }
}

TEST_CASE_METHOD(Fixture,
                 "An event in a burst does not wait for a later launch that has grown long",
                 "[hardware]") {
  const Kernel count = build_kernel(R"(
    kernel void count(volatile global uint* total, uint steps) {
      while (steps-- > 0) ++*total;
    })");
  const Buffer total = upload(std::vector<cl_uint>{0});
  set_argument(count, 0, total);
  std::vector<Event> events(640);
  const auto burst = [&](std::size_t long_one) {
    cl_int codes = CL_SUCCESS;
    for (std::size_t index = 0; index < events.size(); ++index) {
      const cl_uint steps = index == long_one ? 2'000'000 : 1;
      codes |= clSetKernelArg(count, 1, sizeof steps, &steps);
      codes |= clEnqueueTask(queue, count, 0, nullptr, events[index].out());
    }
    ok(codes);
  };
  // Of two neighbours, at least one is inside a batch and not at its start.
  for (const std::size_t long_one : {300, 301}) {
    for (int round = 0; round < 10; ++round) {
      burst(SIZE_MAX);
      ok(clFinish(queue));
    }
    burst(long_one);
    ok(clWaitForEvents(1, events[long_one - 1].address()));
    CHECK(status_of(events[long_one]) > CL_COMPLETE);
    ok(clFinish(queue));
  }
}

TEST_CASE_METHOD(Fixture, "The events that are kept from a profiled burst have their times") {
  const Kernel add = build_kernel(add_source);
  const Buffer counted = upload(Bytes(1, 0));
  const Queue profiled = make_queue(CL_QUEUE_PROFILING_ENABLE);
  set_arguments(add, counted, cl_uchar{1});
  const std::size_t size = 1;
  std::vector<Event> kept(10);
  cl_int codes = CL_SUCCESS;
  for (std::size_t index = 0; index < 150 * kept.size(); ++index) {
    codes |= clEnqueueNDRangeKernel(profiled, add, 1, nullptr, &size, &size, 0, nullptr,
                                    kept[index / 150].out());
  }
  REQUIRE(codes == CL_SUCCESS);
  CHECK(read_buffer<std::uint8_t>(profiled, counted) == Bytes(1, 1500 % 256));
  cl_ulong earlier = 0;
  for (const Event& event : kept) {
    for (const auto time : {CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END}) {
      const auto now = info<cl_ulong>(clGetEventProfilingInfo, event, time);
      CHECK(std::exchange(earlier, now) < now);
    }
  }
}

}  // namespace
}  // namespace clutch::test
