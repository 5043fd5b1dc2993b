#include "cli/replay/head_start.h"

#include <algorithm>

namespace clutch::cli {
namespace {

constexpr cl_uint trial_turns = 20'000;

}  // namespace

HeadStart::HeadStart(const OpenPlatform& platform) : platform_(platform) {
  const cl_icd_dispatch& cl = platform.cl;
  cl_context context = platform.context.get();
  const char* source = R"(
    kernel void head_start(global uint* result, uint turns) {
      uint value = turns;
      for (uint turn = 0; turn < turns; ++turn) value = value * value + turn;
      *result = value;
    })";
  const Owned<cl_program> program = own("taking the source", cl.clCreateProgramWithSource,
                                        cl.clReleaseProgram, context, 1, &source, nullptr);
  // Clutch makes no variants of such a build, so the kernel keeps its speed.
  check(cl.clBuildProgram(program.get(), 0, nullptr, "-cl-opt-disable", nullptr, nullptr),
        "building replay's own kernel");
  kernel_ =
      own("making the kernel", cl.clCreateKernel, cl.clReleaseKernel, program.get(), "head_start");
  result_ = own("making a buffer", cl.clCreateBuffer, cl.clReleaseMemObject, context,
                CL_MEM_WRITE_ONLY, sizeof(cl_uint), nullptr);
  cl_mem result = result_.get();
  check(cl.clSetKernelArg(kernel_.get(), 0, sizeof(cl_mem), &result), "setting an argument");

  // The first launch may load the code.
  enqueue(1, nullptr);
  cl_event event = nullptr;
  enqueue(trial_turns, &event);
  const Owned<cl_event> trial(event, cl.clReleaseEvent);
  check(cl.clFinish(platform.queue.get()), "running");
  turns_per_nanosecond_ =
      trial_turns / std::max<double>(trial_turns, static_cast<double>(platform.duration_of(event)));
}

void HeadStart::give(std::uint64_t nanoseconds) const {
  enqueue(static_cast<cl_uint>(turns_per_nanosecond_ * static_cast<double>(nanoseconds)), nullptr);
  check(platform_.cl.clFlush(platform_.queue.get()), "flushing");
}

void HeadStart::enqueue(cl_uint turns, cl_event* event) const {
  const cl_icd_dispatch& cl = platform_.cl;
  const std::size_t one = 1;
  check(cl.clSetKernelArg(kernel_.get(), 1, sizeof turns, &turns), "setting an argument");
  check(cl.clEnqueueNDRangeKernel(platform_.queue.get(), kernel_.get(), 1, nullptr, &one, &one, 0,
                                  nullptr, event),
        "launching");
}

}  // namespace clutch::cli
