// While one context runs a long kernel, no other work makes a driver call that would stop every
// thread's launches. The stand-ins count such calls as "stalls". Each case has a process of its
// own, where no earlier case's releases are still under way.

#include <functional>
#include <future>
#include <optional>

#include "standin/standin_fixture.h"
#include "support/pointers.h"
#include "support/process.h"

namespace clutch::test {
namespace {

using namespace std::chrono_literals;
constexpr std::size_t mebibyte = 1 << 20;

/// A kernel of a context of its own, which runs from start() until end().
class LongKernel {
 public:
  ~LongKernel() { driver().hold_kernels(false); }

  void start() {
    driver().hold_kernels(true);
    owner_.run(kernel_, {{1}}, buffer_);
    ok(clFlush(owner_.queue));
  }
  void end() {
    driver().hold_kernels(false);
    ok(clFinish(owner_.queue));
  }

 private:
  Fixture owner_;
  Kernel kernel_ = owner_.build_kernel("kernel void long_one(global int* p) { ++*p; }");
  Buffer buffer_ = owner_.make_buffer(4);
};

struct Busy : Fixture {
  Bytes after_adding(const Kernel& add) const {
    const Buffer buffer = upload(Bytes(8, 1));
    run(add, {{8}}, buffer, cl_uchar{2});
    return read<std::uint8_t>(buffer);
  }

  /// Checks that making the adding kernel waits for the long one, but not inside the driver.
  void check_waits_to_load(const std::function<Kernel()>& make_add) {
    long_kernel.start();
    std::future<Kernel> made = std::async(make_add);
    CHECK(made.wait_for(200ms) == std::future_status::timeout);
    long_kernel.end();
    CHECK(after_adding(made.get()) == Bytes(8, 3));
    CHECK(stalls() == 0);
  }

  LongKernel long_kernel;
  Counter stalls{"stalls"};
};

TEST_CASE_METHOD(Busy, "child: releases wait in the background for an idle device", "[.child]") {
  std::optional<Fixture> other(std::in_place);
  Kernel add = other->build_kernel(add_source);
  for (const Memory kind : usm_kinds) allocate(*other, kind, 2 * mebibyte);
  const Counter unloads("unload");
  const Counter frees("free");
  const Counter pinned_frees("free_pinned");
  long_kernel.start();
  add = {};
  other.reset();
  // CUDA has one way to free device memory that holds nobody up.
  if (on_cuda()) CHECK(eventually([&] { return frees() == 1; }));
  std::this_thread::sleep_for(50ms);
  CHECK(pinned_frees() == 0);
  long_kernel.end();
  CHECK(eventually([&] { return unloads() == 2 && frees() == 2 && pinned_frees() == 1; }));
  CHECK(stalls() == 0);
}

TEST_CASE("Releases wait in the background for an idle device", "[gpu]") {
  check_child("child: releases wait in the background for an idle device");
}

TEST_CASE_METHOD(Busy, "child: trimming the pools runs the frees that were put off", "[.child]") {
  std::optional<Fixture> other(std::in_place);
  allocate(*other, Memory::host, 2 * mebibyte);
  const Counter frees("free_pinned");
  long_kernel.start();
  other.reset();
  CHECK(frees() == 0);
  ok(LOOK_UP(clTrimMemoryPoolsCLUTCH)(device));
  CHECK(frees() == 1);
  long_kernel.end();
}

TEST_CASE("Trimming the pools runs the frees that were put off", "[gpu]") {
  check_child("child: trimming the pools runs the frees that were put off");
}

TEST_CASE_METHOD(Busy, "child: code that is loaded already is not loaded again", "[.child]") {
  const Fixture other;
  std::optional<Kernel> first = other.build_kernel(add_source);
  const Counter loads("load");
  long_kernel.start();
  const Kernel second = build_kernel(add_source);
  first.reset();
  CHECK(after_adding(second) == Bytes(8, 3));
  CHECK(loads() == 0);
  CHECK(stalls() == 0);
  long_kernel.end();
}

TEST_CASE("Code that is loaded already is not loaded again", "[gpu]") {
  check_child("child: code that is loaded already is not loaded again");
}

TEST_CASE_METHOD(Fixture, "Programs with variables never share their code", "[cuda]") {
  const std::string counter = "global int n; kernel void next(global int* p) { *p = ++n; }";
  const Buffer buffer = make_buffer(sizeof(int));
  const std::array kernels{build_kernel(counter, "-cl-std=CL3.0"),
                           build_kernel(counter, "-cl-std=CL3.0")};
  for (const Kernel& kernel : kernels) {
    run(kernel, {{1}}, buffer);
    CHECK(read<int>(buffer) == std::vector{1});
  }

  const std::string in_assembly = R"(
    kernel void next() {
    #ifdef __NVPTX__
      asm volatile("{ .global .u32 n; red.global.add.u32 [n], 1; }");
    #endif
    })";
  const Program first = build(in_assembly);
  const Counter loads("load");
  const Program second = build(in_assembly);
  CHECK(loads() == devices.size());
}

TEST_CASE_METHOD(Busy, "child: a build on a busy device does not wait for it", "[.child]") {
  long_kernel.start();
  const Program program = build(add_source);
  long_kernel.end();
  CHECK(after_adding(Kernel(create(clCreateKernel, program, "add"))) == Bytes(8, 3));
  CHECK(stalls() == 0);
}

TEST_CASE("A build on a busy device does not wait for it", "[cuda]") {
  check_child("child: a build on a busy device does not wait for it");
}

TEST_CASE_METHOD(Busy, "child: new code waits for a busy device outside the driver", "[.child]") {
  build(add_source);
  check_waits_to_load([&] { return build_kernel(add_source); });
}

TEST_CASE("New code waits for a busy device outside the driver", "[gpu]") {
  check_child("child: new code waits for a busy device outside the driver");
}

TEST_CASE_METHOD(Busy, "child: a kernel that was not loaded ahead waits likewise", "[.child]") {
  // A program's only kernel is never loaded ahead.
  const Program program = build(add_source);
  check_waits_to_load([&] { return Kernel(create(clCreateKernel, program, "add")); });
}

TEST_CASE("A kernel that was not loaded ahead waits outside the driver", "[cuda]") {
  check_child("child: a kernel that was not loaded ahead waits likewise");
}

TEST_CASE_METHOD(Busy, "child: a program's kernels are loaded ahead while the device is idle",
                 "[.child]") {
  const Counter found("find_function");
  const Program program = build(std::string(add_source) + "kernel void other() {}");
  CHECK(eventually([&] { return found() == 2 * devices.size(); }));
  long_kernel.start();
  CHECK(after_adding(Kernel(create(clCreateKernel, program, "add"))) == Bytes(8, 3));
  CHECK(stalls() == 0);
  long_kernel.end();
}

TEST_CASE("A program's kernels are loaded ahead while the device is idle", "[gpu]") {
  check_child("child: a program's kernels are loaded ahead while the device is idle");
}

TEST_CASE_METHOD(Busy, "child: a variant is loaded only while the device is idle", "[.child]") {
  const Kernel sum = build_kernel(R"(
    kernel void sum(global uint* p, uint n) { for (uint i = 0; i < n; ++i) *p = *p * 3 + i; })");
  const Buffer buffer = make_buffer(sizeof(cl_uint));
  const auto step = [&] {
    run(sum, {{1}}, buffer, cl_uint{1'000'000});
    ok(clFinish(queue));
  };
  const Counter loads("load");
  const auto last_compilation = [] {
    return read_file("/proc/self/fd/2").rfind("the compiler ran");
  };
  const std::size_t before = last_compilation();
  long_kernel.start();
  CHECK(eventually([&] {
    step();
    return last_compilation() != before;
  }));
  for (int turn = 0; turn < 50; ++turn) step();
  CHECK(loads() == 0);
  long_kernel.end();
  CHECK(eventually([&] { return loads() > 0; }));
  CHECK(stalls() == 0);
}

TEST_CASE("A variant is loaded only while the device is idle", "[gpu]") {
  const TemporaryFolder cache;
  check_child("child: a variant is loaded only while the device is idle",
              {{"CLUTCH_LOG", "info"}, {"CLUTCH_CACHE_DIR", cache.path()}});
}

}  // namespace
}  // namespace clutch::test
