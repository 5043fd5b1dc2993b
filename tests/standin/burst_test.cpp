#include <chrono>
#include <random>
#include <thread>

#include "standin/standin_fixture.h"
#include "support/command_buffer.h"
#include "support/commands.h"
#include "support/process.h"
#include "support/semaphore.h"

namespace clutch::test {
namespace {

struct Burst : Fixture {
  Burst() { set_arguments(add, buffer, cl_uchar{1}); }

  /// As fast as the API allows, and with no flush.
  void launch(unsigned count) {
    const std::size_t size = 1;
    cl_int codes = CL_SUCCESS;
    for (launched += count; count > 0; --count) {
      codes |= clEnqueueNDRangeKernel(queue, add, 1, nullptr, &size, &size, 0, nullptr, nullptr);
    }
    ok(codes);
  }

  void launch_one_by_one(unsigned count) {
    for (; count > 0; --count) {
      launch(1);
      ok(clFinish(queue));
    }
  }

  bool all_ran() const { return read<std::uint8_t>(buffer) == Bytes(1, launched % 256); }

  /// The launches that have reached the driver, other than the gates before timed ones.
  std::uint64_t launches() const { return all_launches() - gates(); }

  Kernel build_add() const { return build_kernel(add_source, renaming); }

  /// Under its usual name, the kernel might start with a variant that won in another case.
  const std::string renaming = "-Dadd=add_" + std::to_string(std::random_device()());
  Buffer buffer = upload(Bytes(1, 0));
  Kernel add = build_add();
  unsigned launched = 0;
  const Counter all_launches{"launch"};
  const Counter gates{"gates"};
};

TEST_CASE_METHOD(Burst, "A burst of launches is replayed as a graph", "[cuda]") {
  const Counter replays("launch_graph");
  CHECK(eventually([&] {
    launch(1000);
    return replays() > 0;
  }));
  CHECK(all_ran());
}

TEST_CASE_METHOD(Fixture, "A launch with a local argument gets at least 1 KiB", "[gpu]") {
  const Kernel kernel = build_kernel("kernel void k(local char* bytes) { *bytes = 1; }");
  const auto [asked, given] = GENERATE(std::pair{40U, 1024U}, std::pair{1040U, 1040U});
  const Counter bytes("dynamic_local_bytes");
  run(kernel, {{1}, {1}}, Local{asked});
  ok(clFinish(queue));
  CHECK(bytes() == given);
}

TEST_CASE_METHOD(Burst, "child: lone launches get a graph", "[.child]") {
  const Counter replays("launch_graph");
  launch_one_by_one(31);
  CHECK(replays() == 0);
  launch_one_by_one(30);
  CHECK(replays() == (on_cuda() ? 30 : 0));
  CHECK(all_ran());
}

TEST_CASE("A kernel that is often launched alone gets a graph", "[gpu]") {
  // On a busy machine the kernel seems long enough for trials, and those go plainly.
  check_child("child: lone launches get a graph", {{"CLUTCH_SPECIALIZE", "never"}});
}

TEST_CASE_METHOD(Burst, "child: launches follow the backlog", "[.child]") {
  // These are too far apart for a batch, and nothing tells the driver that any has ended.
  const auto launch_slowly = [&](unsigned count) {
    for (; count > 0; --count) {
      launch(1);
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  };
  const auto early_among = [&](unsigned count) {
    const Counter early("early launches");
    const Counter replays("launch_graph");
    launch_slowly(count);
    CHECK(early() + replays() == count);
    return early();
  };
  launch_one_by_one(40);
  driver().hold_kernels(true);
  launch_slowly(60);
  CHECK(early_among(20) == 20);
  driver().hold_kernels(false);
  ok(clFinish(queue));
  // The device is known to be idle.
  CHECK(early_among(1) == 0);
  CHECK(eventually([&] { return early_among(20) == 0; }));
  CHECK(all_ran());
}

TEST_CASE("Lone launches start early while the device is behind, and are graphs while it is not",
          "[cuda]") {
  check_child("child: launches follow the backlog", {{"CLUTCH_SPECIALIZE", "never"}});
}

TEST_CASE_METHOD(Burst, "child: small reads between launches", "[.child]") {
  // Returns whether the reads went by a kernel, which is built in the background.
  const auto reads_by_kernel = [&] {
    driver().hold_kernels(true);
    for (int each = 0; each < 60; ++each) {
      launch(1);
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    const Counter copied("bytes_to_host");
    std::array<std::uint8_t, 2> seen{};
    for (std::uint8_t& byte : seen) {
      ok(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 1, &byte, 0, nullptr, nullptr));
      launch(1);
    }
    driver().hold_kernels(false);
    ok(clFinish(queue));
    CHECK(seen[0] == (launched - 2) % 256);
    CHECK(seen[1] == (launched - 1) % 256);
    return copied() == 0;
  };
  // The first read pins a block for the later ones.
  launch_one_by_one(1);
  REQUIRE(all_ran());
  CHECK(eventually(reads_by_kernel));
}

TEST_CASE("While the device is behind, a kernel does a small read", "[cuda]") {
  check_child("child: small reads between launches", {{"CLUTCH_SPECIALIZE", "never"}});
}

TEST_CASE_METHOD(Burst, "child: timed launches", "[.child]") {
  const bool is_timed = GENERATE(false, true);
  const Queue own = make_queue(is_timed ? CL_QUEUE_PROFILING_ENABLE : 0);
  launch_one_by_one(1);
  const Counter early("early launches");
  driver().hold_kernels(true);
  std::array<Event, 60> events;
  for (Event& event : events) {
    ok(clEnqueueTask(own, add, 0, nullptr, event.out()));
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  driver().hold_kernels(false);
  ok(clFinish(own));
  CHECK((early() == 0) == is_timed);
}

TEST_CASE("A launch that is timed does not start early", "[cuda]") {
  check_child("child: timed launches", {{"CLUTCH_SPECIALIZE", "never"}});
}

TEST_CASE_METHOD(Burst, "child: short launches are timed", "[.child]") {
  // The gate's own kernel is built in the background, and each new kernel is timed anew.
  CHECK(eventually([&] {
    add = build_add();
    set_arguments(add, buffer, cl_uchar{1});
    launch_one_by_one(100);
    return gates() > 0;
  }));
  CHECK(all_ran());
}

TEST_CASE("The trials of a short kernel start behind a gate", "[cuda]") {
  check_child("child: short launches are timed",
              {{"CLUTCH_SPECIALIZE", "auto"}, {"STANDIN_ELAPSED_NS", "50000"}});
}

TEST_CASE_METHOD(Burst, "child: programs with graphs are released", "[.child]") {
  add.reset();
  const Counter replays("launch_graph");
  const Counter created("create_graph");
  const Counter instantiated("instantiate");
  const Counter destroyed("destroy_graph");
  const Counter loads("load");
  const Counter unloads("unload");
  // Later programs may get the handles of earlier ones.
  for (unsigned program = 0; program < 3; ++program) {
    add = build_add();
    set_arguments(add, buffer, cl_uchar{1});
    launch_one_by_one(40);
    launch(1000);
    ok(clFinish(queue));
    CHECK(unloads() < loads());
    CHECK(destroyed() < created() + instantiated());
    add.reset();
    CHECK(unloads() == loads());
    CHECK(destroyed() == created() + instantiated());
  }
  CHECK(replays() >= 3);
  CHECK(all_ran());
}

TEST_CASE("Graphs do not keep a released program loaded", "[cuda]") {
  // Trials would load Clutch's own kernels too.
  check_child("child: programs with graphs are released", {{"CLUTCH_SPECIALIZE", "never"}});
}

TEST_CASE_METHOD(Burst, "A launch uses no graph that another program's release can destroy",
                 "[cuda]") {
  launch_one_by_one(60);
  Kernel earlier = std::exchange(add, build_add());
  set_arguments(add, buffer, cl_uchar{1});
  launch_one_by_one(60);
  earlier.reset();
  const Counter replays("launch_graph");
  launch_one_by_one(20);
  CHECK(replays() >= 10);
  CHECK(all_ran());
}

TEST_CASE_METHOD(Burst, "A command buffer's lone launch is a graph only if it is all", "[cuda]") {
  const bool is_all = GENERATE(true, false);
  const Commands commands(queue);
  const Buffer other = upload(Bytes(1, 0));
  ok(commands.launch(add, 1));
  if (!is_all) {
    ok(commands.record("clCommandCopyBufferKHR", cl_mem{buffer}, cl_mem{other}, std::size_t{0},
                       std::size_t{0}, std::size_t{1}));
  }
  const Counter graphs("instantiate");
  ok(commands.finalize());
  CHECK(graphs() == (is_all ? 1 : 0));
  ok(commands.enqueue());
  CHECK(read<std::uint8_t>(buffer) == Bytes(1, 1));
}

TEST_CASE_METHOD(Burst, "child: lone launches get no graph", "[.child]") {
  const Counter graphs("instantiate");
  launch_one_by_one(40);
  CHECK(graphs() == 0);
  CHECK(all_ran());
}

TEST_CASE("Before CUDA 13, a kernel that is launched alone gets no graph", "[cuda]") {
  check_child("child: lone launches get no graph", {{"STANDIN_VERSION", "12040"}});
}

TEST_CASE_METHOD(Burst, "A lone launch runs once where the driver refuses its graph", "[cuda]") {
  const char* call = GENERATE("instantiate", "update_node", "launch_graph");
  const Counter attempts(call);
  driver().fail(call, 0, 2);
  launch_one_by_one(40);
  set_argument(add, 1, cl_uchar{2});
  launch_one_by_one(40);
  CHECK(attempts() > 0);
  CHECK(read<std::uint8_t>(buffer) == Bytes(1, 120));
}

TEST_CASE_METHOD(Burst, "A command buffer's launches go as one graph", "[gpu]") {
  const Commands commands(queue);
  for (; launched < 10; ++launched) ok(commands.launch(add, 1));
  ok(commands.finalize());
  const Counter replays("launch_graph");
  ok(commands.enqueue());
  CHECK(all_ran());
  CHECK(replays() == 1);
}

/// A hundred additions of 1 in a command buffer.
struct Hundred : Burst {
  Hundred() {
    for (int launch = 0; launch < 100; ++launch) {
      cl_mutable_command_khr command = commands.mutable_launch(add, 1);
      if (launch == 50) middle = command;
    }
    ok(commands.finalize());
  }
  void replay_with(cl_uchar value) {
    ok(commands.set(middle, 1, value));
    ok(commands.enqueue());
    launched += 99 + value;
  }

  Commands commands{queue, CL_COMMAND_BUFFER_MUTABLE_KHR};
  cl_mutable_command_khr middle = nullptr;
};

TEST_CASE_METHOD(Hundred, "child: updates are counted", "[.child]") {
  const Counter graphs("instantiate");
  const Counter updates("update_node");
  const Counter replays("launch_graph");
  for (cl_uchar value = 0; value < 10; ++value) replay_with(value);
  CHECK(all_ran());
  CHECK(graphs() == 0);
  CHECK(updates() == 10);
  CHECK(replays() == 10);
  ok(commands.enqueue());
  CHECK(updates() == 10);
}

TEST_CASE("A new argument costs one update of a node and one launch of the graph", "[cuda]") {
  // With `auto`, launches as slow as a stand-in's go one by one while they are tried.
  check_child("child: updates are counted", {{"CLUTCH_SPECIALIZE", "never"}});
}

TEST_CASE_METHOD(Hundred, "A launch that moves to other code keeps its place in the graph",
                 "[cuda]") {
  const Counter graphs("instantiate");
  const Counter updates("update_node");
  const Counter replays("launch_graph");
  const Buffer pair = upload(Bytes(2, 0));
  const std::size_t offset = 1;
  ok(commands.set(middle, 0, pair.get()));
  ok(commands.update({{.command = middle, .global_work_offset = &offset}}));
  ok(commands.enqueue());
  CHECK(read<std::uint8_t>(pair) == Bytes{0, 1});
  CHECK(graphs() == 0);
  CHECK(updates() == 1);
  CHECK(replays() == 1);
}

TEST_CASE_METHOD(Hundred, "child: a graph is lost", "[.child]") {
  if (on_cuda()) driver().fail("update_node", 0, 2);
  const Counter graphs("instantiate");
  const Counter replays("launch_graph");
  replay_with(5);
  CHECK(replays() == 0);
  for (int run = 0; run < 4; ++run, launched += 104) ok(commands.enqueue());
  CHECK(all_ran());
  CHECK(graphs() == 1);
  CHECK(replays() == 2);
}

TEST_CASE("Where a graph cannot be updated, launches go one by one until it is made again",
          "[gpu]") {
  check_child("child: a graph is lost", {{"CLUTCH_SPECIALIZE", "never"}});
}

TEST_CASE_METHOD(Burst, "Launches and graphs run at their own queue's priority", "[gpu]") {
  const Commands commands(queue);
  for (int launch = 0; launch < 2; ++launch) ok(commands.launch(add, 1));
  ok(commands.finalize());
  launch_one_by_one(1);
  const cl_queue_properties flags = GENERATE(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  // Each queue gives its streams back before the next takes any.
  using Level = std::pair<cl_queue_properties, int>;
  for (const auto& [hint, level] :
       {Level{CL_QUEUE_PRIORITY_HIGH_KHR, on_cuda() ? -5 : -1}, Level{CL_QUEUE_PRIORITY_MED_KHR, 0},
        Level{CL_QUEUE_PRIORITY_LOW_KHR, on_cuda() ? 0 : 1}}) {
    const cl_queue_properties list[] = {CL_QUEUE_PRIORITY_KHR, hint, CL_QUEUE_PROPERTIES, flags, 0};
    const Queue own(create(clCreateCommandQueueWithProperties, context, device, list));
    const std::string total = "launches at priority " + std::to_string(level);
    const Counter launches(total.c_str());
    const Counter replays("launch_graph");
    const Counter streams("create_stream");
    ok(commands.enqueue_on(own));
    ok(clFinish(own));
    ok(enqueue(own, add, {{1}}));
    ok(clFinish(own));
    launched += 3;
    CHECK(launches() == 3);
    CHECK(replays() == 1);
    // CUDA's are made with the queue, as making them later could wait for a long kernel.
    if (on_cuda() && level != 0) CHECK(streams() == 0);
  }
  CHECK(all_ran());
}

TEST_CASE_METHOD(Burst, "A wait stays on the streams once its signal is on one", "[gpu]") {
  const bool waits_first = GENERATE(false, true);
  const Semaphore semaphore(*this);
  const Queue other = make_queue();
  launch_one_by_one(1);
  Event waited;
  const Counter waits("wait");
  if (waits_first) ok(semaphore.wait(other, waited.out()));
  driver().hold_kernels(true);
  launch(1);
  ok(semaphore.signal(queue));
  if (!waits_first) ok(semaphore.wait(other, waited.out()));
  CHECK(status_of(waited) == CL_SUBMITTED);
  CHECK(waits() == 1);
  driver().hold_kernels(false);
  CHECK(read_buffer<std::uint8_t>(other, buffer) == Bytes(1, 2));
}

TEST_CASE_METHOD(Burst, "The end of a burst reaches the driver with no flush", "[cuda]") {
  REQUIRE(eventually([&] {
    launch(1001);
    return launches() < launched;
  }));
  CHECK(eventually([&] { return launches() == launched; }));
}

TEST_CASE_METHOD(Burst, "A burst runs whole where the driver refuses graphs", "[cuda]") {
  const Counter attempts("launch_graph");
  driver().fail("launch_graph", 0, 2);
  CHECK(eventually([&] {
    launch(1000);
    return attempts() > 0;
  }));
  CHECK(all_ran());
}

TEST_CASE_METHOD(Burst, "A read behind a launch that was lost from a burst fails", "[cuda]") {
  // Once enqueues outrun the driver, the next launch that it gets is one that was held.
  REQUIRE(eventually([&] {
    ok(clFinish(queue));
    launch(67);
    driver().fail("launch", 0, UINT64_MAX);
    if (launches() < launched) return true;
    driver().fail("launch", 0, 0);
    return false;
  }));
  ok(clFlush(queue));
  driver().fail("launch", 0, 0);
  std::uint8_t byte = 0;
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1, &byte, 0, nullptr, nullptr) ==
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  CHECK(clFinish(queue) == CL_OUT_OF_RESOURCES);
  CHECK(clFinish(queue) == CL_SUCCESS);
}

TEST_CASE_METHOD(Burst, "A lost launch fails what waits for it in another queue", "[cuda]") {
  Event last;
  REQUIRE(eventually([&] {
    ok(clFinish(queue));
    launch(67);
    ok(clEnqueueTask(queue, add, 0, nullptr, last.out()));
    driver().fail("launch", 0, UINT64_MAX);
    if (launches() < ++launched) return true;
    driver().fail("launch", 0, 0);
    return false;
  }));
  std::uint8_t byte = 0;
  CHECK(clEnqueueReadBuffer(make_queue(), buffer, CL_TRUE, 0, 1, &byte, 1, last.address(),
                            nullptr) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  driver().fail("launch", 0, 0);
  CHECK(clFinish(queue) == CL_OUT_OF_RESOURCES);
}

}  // namespace
}  // namespace clutch::test
