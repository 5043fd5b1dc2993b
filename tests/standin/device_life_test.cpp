// What Clutch takes from a device and gives back, and how it meets the device's other users.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "standin/standin_fixture.h"
#include "support/command_buffer.h"
#include "support/pointers.h"
#include "support/process.h"

namespace clutch::test {
namespace {

using namespace std::chrono_literals;
constexpr std::size_t mebibyte = 1 << 20;
constexpr int stack_limit = 0;

/// Calls an entry point of the CUDA stand-in, and returns its result.
template <class... Args>
int cuda(const char* name, Args... arguments) {
  return standin_library().find<int (*)(Args...)>(name)(arguments...);
}

bool has_context() {
  unsigned flags = 0;
  int active = 0;
  REQUIRE(cuda("cuDevicePrimaryCtxGetState", 0, &flags, &active) == 0);
  return active != 0;
}

/// Uses all that a device pools: streams, fences, the clock, signals, graphs and memory.
void work(const Fixture& fixture) {
  const Queue queue = fixture.make_queue(CL_QUEUE_PROFILING_ENABLE);
  const Kernel add = fixture.build_kernel(add_source);
  const Bytes bytes = random_bytes(mebibyte, 1);
  const Buffer buffer = fixture.upload(bytes);
  for (int launch = 0; launch < 40; ++launch) fixture.run(add, {{1}}, buffer, cl_uchar{0});
  fixture.run(add, {{bytes.size()}}, buffer, cl_uchar{3});
  CHECK((fixture.read<std::uint8_t>(buffer) == added(bytes, 3)));
  fill(queue, buffer, 1);
  ok(clFinish(queue));
}

/// Runs the kernel that Clutch keeps for the life of the process.
void copy_many_short_rows(const Fixture& fixture) {
  constexpr std::size_t rows = 1 << 18;
  const Buffer from = fixture.upload(Bytes(2 * rows, 5));
  const Buffer to = fixture.upload(Bytes(2 * rows, 0));
  const std::array<std::size_t, 3> origin{};
  const std::array<std::size_t, 3> region{1, rows, 1};
  ok(clEnqueueCopyBufferRect(fixture.queue, from, to, origin.data(), origin.data(), region.data(),
                             2, 0, 2, 0, 0, nullptr, nullptr));
  const Bytes result = fixture.read<std::uint8_t>(to);
  CHECK(result[2 * rows - 2] == 5);
  CHECK(result[2 * rows - 1] == 0);
}

bool holds_nothing() {
  const auto balances = [](const char* taken, const char* given) {
    return driver().count(taken) == driver().count(given);
  };
  return balances("create_stream", "destroy_stream") && balances("create_event", "destroy_event") &&
         balances("pin", "unpin") && balances("load", "unload") && balances("allocate", "free") &&
         balances("allocate_pinned", "free_pinned") && !(on_cuda() && has_context());
}

TEST_CASE("child: everything is released two times", "[.child]") {
  for (int life = 0; life < 2; ++life) {
    {
      const Fixture fixture;
      work(fixture);
      copy_many_short_rows(fixture);
      CHECK(!holds_nothing());
    }
    const auto released = std::chrono::steady_clock::now();
    CHECK(eventually(holds_nothing));
    CHECK(std::chrono::steady_clock::now() - released < 2s);
  }
}

TEST_CASE("All of a device goes back soon after the last context, and can be used again", "[gpu]") {
  check_child("child: everything is released two times");
}

TEST_CASE("Contexts that follow one another share one driver context", "[cuda]") {
  work(Fixture());
  const Counter contexts("contexts");
  for (int round = 0; round < 5; ++round) work(Fixture());
  CHECK(contexts() == 0);
}

TEST_CASE("child: other code shares the context", "[.child]") {
  const auto limit = [] {
    std::size_t size = 0;
    REQUIRE(cuda("cuCtxGetLimit", &size, stack_limit) == 0);
    return size;
  };
  all_devices();
  driver().make_current(0);
  REQUIRE(cuda("cuCtxSetLimit", stack_limit, std::size_t{2048}) == 0);
  work(Fixture());
  CHECK(limit() == 32768);
  CHECK(eventually([&] { return limit() == 2048; }));

  {
    const Fixture fixture;
    const Kernel add = fixture.build_kernel(add_source);
    const Buffer buffer = fixture.upload(Bytes(1));
    set_arguments(add, buffer, cl_uchar{1});
    const Commands commands(fixture.queue);
    ok(commands.launch(add, 1));
    ok(commands.finalize());
    ok(commands.enqueue());
    ok(clFinish(fixture.queue));
  }
  CHECK(limit() == 32768);
  CHECK(eventually([&] { return limit() == 2048; }));

  work(Fixture());
  REQUIRE(cuda("cuCtxSetLimit", stack_limit, std::size_t{4096}) == 0);
  std::this_thread::sleep_for(1500ms);
  CHECK(limit() == 4096);
}

TEST_CASE("A shared context's stack shrinks to the limit that its other user set", "[cuda]") {
  check_child("child: other code shares the context", {{"STANDIN_PRIVATE_SIZE", "32768"}});
}

TEST_CASE("child: the native context is asked for", "[.child]") {
  CHECK(Fixture().device_info<void*>(CL_DEVICE_NATIVE_CONTEXT_CLUTCH) != nullptr);
  std::this_thread::sleep_for(1500ms);
  CHECK(has_context());
}

TEST_CASE("A context that the application was given stays", "[cuda]") {
  check_child("child: the native context is asked for");
}

TEST_CASE("child: the device is reset", "[.child]") {
  const auto reset = [] {
    REQUIRE(cuda("cuDevicePrimaryCtxReset_v2", 0) == 0);
    // The CUDA runtime's next call makes the context again, under the same handle.
    if (std::getenv("REVIVED")) driver().make_current(0);
  };
  work(Fixture());
  reset();
  std::optional<Fixture> old(std::in_place);
  work(*old);
  copy_many_short_rows(*old);
  {
    const Kernel add = old->build_kernel(add_source);
    const Buffer buffer = old->upload(Bytes(64));
    const Event earlier = fill(old->queue, buffer, 1);
    const Gate gate(old->context);
    const Event parked = fill(old->queue, buffer, 2, *gate.address());
    set_arguments(add, buffer, cl_uchar{1});
    reset();
    CHECK(clWaitForEvents(1, earlier.address()) != CL_INVALID_EVENT);

    const Fixture fresh;
    work(fresh);
    copy_many_short_rows(fresh);
    gate.open();
    CHECK(clWaitForEvents(1, parked.address()) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK(enqueue(old->queue, add, {{64}}) == CL_OUT_OF_RESOURCES);
    CHECK(enqueue(old->make_queue(), add, {{64}}) == CL_OUT_OF_RESOURCES);
  }
  const Fixture last;
  old.reset();
  work(last);
}

TEST_CASE("After a reset of the device, old contexts fail cleanly and new ones work", "[cuda]") {
  check_child("child: the device is reset");
  check_child("child: the device is reset", {{"REVIVED", "1"}});
}

TEST_CASE("child: another process has the device", "[.child]") {
  const std::vector<cl_device_id> devices = all_devices();
  CHECK(info<cl_bool>(clGetDeviceInfo, devices[0], CL_DEVICE_AVAILABLE) == CL_FALSE);
  for (const cl_uint count : {1, 2}) {
    CHECK(refusal(clCreateContext, nullptr, count, devices.data(), nullptr, nullptr) ==
          CL_DEVICE_NOT_AVAILABLE);
  }
}

TEST_CASE("A busy GPU in exclusive mode is not available", "[cuda]") {
  check_child("child: another process has the device", {{"STANDIN_TAKEN", "1"}});
}

TEST_CASE_METHOD(Fixture, "child: children exit while the pools are watched", "[.child]") {
  allocate(*this, Memory::device, 64 * mebibyte);
  const Counter queries("query_memory");
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(5);
      std::exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
    std::this_thread::sleep_for(17ms);
  }
  CHECK(queries() > 0);
}

TEST_CASE("A forked child can exit, whatever Clutch's threads were doing", "[gpu]") {
  // A forked child lacks those threads, so LeakSanitizer would report whatever they were holding.
  check_child("child: children exit while the pools are watched",
              {{"STANDIN_QUERY_MS", "50"}, {"LSAN_OPTIONS", "detect_leaks=0"}});
}

TEST_CASE_METHOD(Fixture, "child: a buffer moves between two devices", "[.child]") {
  const bool is_theirs = std::getenv("ENABLES_PEERS") != nullptr;
  for (int user = 0; is_theirs && user < 2; ++user) {
    void* owner =
        info<void*>(clGetDeviceInfo, devices.at(1 - user), CL_DEVICE_NATIVE_CONTEXT_CLUTCH);
    driver().make_current(user);
    REQUIRE(cuda("cuCtxEnablePeerAccess", owner, 0U) == 0);
  }
  const Bytes bytes = random_bytes(mebibyte, 4);
  const Kernel add = build_kernel(add_source);
  const Buffer buffer = upload(bytes);
  set_arguments(add, buffer, cl_uchar{1});
  const Queue second = make_queue(0, devices.at(1));
  for (cl_command_queue on : std::array<cl_command_queue, 3>{queue, second, queue}) {
    ok(enqueue(on, add, {{bytes.size()}}));
    ok(clFinish(on));
  }
  CHECK((read<std::uint8_t>(buffer) == added(bytes, 3)));
  CHECK(driver().count("disable_peer") ==
        (std::getenv("STANDIN_LOSSY_PEERS") && !is_theirs ? 2 : 0));
  CHECK(driver().count("enable_peer") == (is_theirs ? 4 : 2));
}

TEST_CASE("Direct copies between GPUs are used only where they arrive", "[cuda]") {
  check_child("child: a buffer moves between two devices");
  check_child("child: a buffer moves between two devices", {{"STANDIN_LOSSY_PEERS", "1"}});
  check_child("child: a buffer moves between two devices",
              {{"STANDIN_LOSSY_PEERS", "1"}, {"ENABLES_PEERS", "1"}});
}

}  // namespace
}  // namespace clutch::test
