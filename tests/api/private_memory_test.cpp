#include "support/commands.h"
#include "support/process.h"

namespace clutch::test {
namespace {

/// The words are 0, 1 and 7, so each kernel that runs leaves 8 in the first.
constexpr const char* source = R"(
  typedef struct { uint at[COUNT]; } Array;
  #define USE(array) array.at[words[0]] = words[1]; array.at[COUNT - 1 - words[0]] = words[2]
  #define SUM(array) (array.at[words[1] - 1] + array.at[COUNT - words[1]])
  __attribute__((noinline)) uint callee(global const uint* words) {
    Array array;
    USE(array);
    return SUM(array);
  }
  kernel void plain(global uint* words) {
    Array array;
    USE(array);
    words[0] = SUM(array);
  }
  kernel void calls(global uint* words) { words[0] = callee(words); }
  kernel void waits(global uint* words) {
    Array array;
    USE(array);
    barrier(CLK_GLOBAL_MEM_FENCE);
    words[0] = SUM(array);
  }
  kernel void waits_and_calls(global uint* words) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    words[0] = callee(words);
  }
  kernel void small(global uint* words) { words[0] = words[1] + words[2]; })";

TEST_CASE_METHOD(Fixture, "child: large private arrays", "[.child]") {
  const auto runs = [&](const Program& program, const char* name) {
    CAPTURE(name);
    const Queue own = make_queue();
    const Buffer words = upload(std::vector<cl_uint>{0, 1, 7});
    const Kernel kernel(create(clCreateKernel, program, name));
    set_arguments(kernel, words);
    Event done;
    ok(enqueue(own, kernel, {{1}}, done.out()));
    if (clWaitForEvents(1, done.address()) != CL_SUCCESS) {
      CHECK(status_of(done) == CL_OUT_OF_RESOURCES);
      return false;
    }
    CHECK(read_buffer<cl_uint>(own, words)[0] == 8);
    return true;
  };
  const std::uint64_t mebibytes = GENERATE(as<std::uint64_t>{}, 64, 100, 8192, 1ULL << 38);
  CAPTURE(mebibytes);
  const Program program = build(source, "-DCOUNT=" + std::to_string(mebibytes << 18) + "UL");
  for (const char* name : {"plain", "calls", "waits_and_calls"}) {
    CHECK(runs(program, name) == (mebibytes <= 64));
  }
  // What lives across a barrier is not on the stack, so only the device's memory bounds it.
  const auto memory = device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) >> 20;
  CHECK(runs(program, "waits") == (mebibytes < memory));
  CHECK(runs(program, "small"));
  CHECK(!runs(build(R"(kernel void k(global uint* words) {
                volatile uint* array = __builtin_alloca((size_t)words[2] << 30);
                array[words[1]] = words[2];
                words[0] = array[1] + 1;
              })"),
              "k"));
}

TEST_CASE("On the CPU device, a private array of any size runs or is refused") {
  check_child(
      "child: large private arrays",
      {{"CLUTCH_BACKENDS", "cpu"}, {"CLUTCH_CPU_DEVICES", "1"}, {"CLUTCH_MEMORY_LIMIT", ""}});
}

}  // namespace
}  // namespace clutch::test
