// The CPU device beneath the runtime, with kernels written in C++.

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <filesystem>
#include <thread>

#include "abi/cpu_kernel.h"
#include "base/align.h"
#include "base/error.h"
#include "device/backends.h"
#include "support/catch.h"
#include "support/process.h"

namespace clutch::test {
namespace {

using Counter = std::atomic<int>;

/// Each of these kernels has one parameter.
Counter* counters(const CpuGroup* group) {
  return *reinterpret_cast<Counter* const*>(group->parameters);
}

struct CpuDevice {
  CpuDevice() = default;
  CpuDevice(const CpuDevice&) = delete;
  ~CpuDevice() {
    driver->destroy_fence(fence);
    driver->destroy_stream(stream);
    driver->destroy_stream(other_stream);
  }

  void launch(StreamHandle on, CpuKernel kernel, Counter* argument,
              std::array<std::uint32_t, 3> groups = {1, 1, 1}) const {
    driver->launch(on, {reinterpret_cast<FunctionHandle>(kernel),
                        groups,
                        {1, 1, 1},
                        0,
                        std::as_bytes(std::span(&argument, 1))});
  }
  void finish(StreamHandle on) const {
    driver->record(on, fence);
    driver->sleep_until(fence);
  }

  std::unique_ptr<Driver> driver = std::move(make_cpu_devices(1).at(0));
  StreamHandle stream = driver->create_stream();
  StreamHandle other_stream = driver->create_stream();
  FenceHandle fence = driver->create_fence(false);
};

/// Succeeds only if another group runs at the same time.
std::int32_t meet(const CpuGroup* group) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  ++*counters(group);
  while (*counters(group) < 2 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::yield();
  }
  return *counters(group) == 2 ? 0 : 1;
}

TEST_CASE_METHOD(CpuDevice, "Every group of a grid runs once") {
  std::vector<Counter> runs(std::size_t{7} * 11 * 13);
  const CpuKernel count = [](const CpuGroup* group) {
    const auto [x, y, z] = group->group_id;
    ++counters(group)[x + 7 * (y + 11 * z)];
    return 0;
  };
  launch(stream, count, runs.data(), {7, 11, 13});
  finish(stream);
  CHECK(std::ranges::all_of(runs, [](const Counter& times) { return times == 1; }));
}

TEST_CASE_METHOD(CpuDevice, "Kernels on two CPU streams run at the same time") {
  Counter arrived = 0;
  launch(stream, meet, &arrived);
  launch(other_stream, meet, &arrived);
  CHECK_NOTHROW(finish(stream));
  CHECK_NOTHROW(finish(other_stream));
}

TEST_CASE_METHOD(CpuDevice, "A group that cannot run faults what follows, until that is reported") {
  Counter runs = 0;
  const CpuKernel ask_too_much = [](const CpuGroup* group) {
    return group->scratch(std::uint64_t{1} << 60) ? 0 : 1;
  };
  const CpuKernel count = [](const CpuGroup* group) { return ++*counters(group) * 0; };

  launch(stream, ask_too_much, nullptr);
  driver->record(stream, fence);
  driver->wait(other_stream, fence);
  launch(stream, count, &runs);
  CHECK_THROWS_AS(finish(stream), Error);
  CHECK_THROWS_AS(finish(other_stream), Error);
  CHECK(runs == 0);

  launch(stream, count, &runs);
  CHECK_NOTHROW(finish(stream));
  CHECK_NOTHROW(finish(other_stream));
  CHECK(runs == 1);
}

TEST_CASE_METHOD(CpuDevice, "Kernels round to nearest whatever the application has set") {
  Counter mode = FE_UPWARD;
  const CpuKernel report = [](const CpuGroup* group) {
    *counters(group) = std::fegetround();
    return 0;
  };
  std::fesetround(FE_UPWARD);
  launch(stream, report, &mode);
  std::fesetround(FE_TONEAREST);
  finish(stream);
  CHECK(mode == FE_TONEAREST);
}

TEST_CASE_METHOD(CpuDevice, "A kernel may have a private array larger than a usual stack") {
  Counter last = 0;
  const CpuKernel fill = [](const CpuGroup* group) {
    std::array<char, 24 * mebibyte> array{};
    array.fill(3);
    *counters(group) = static_cast<int>(std::ranges::count(array, 3) / mebibyte);
    return 0;
  };
  launch(stream, fill, &last);
  finish(stream);
  CHECK(last == 24);
}

TEST_CASE_METHOD(CpuDevice, "Each CPU module is its own copy, and holds no descriptor") {
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  // Any shared object will do.
  Dl_info libm{};
  REQUIRE(dladdr(dlsym(RTLD_NEXT, "fegetround"), &libm) != 0);
  const Executable executable{.code = read_file(libm.dli_fname)};
  const auto before = descriptors();
  std::string log;
  ModuleHandle first = driver->load(executable, log);
  ModuleHandle second = driver->load(executable, log);
  CHECK(first != second);
  CHECK(descriptors() == before);
  driver->unload(first);
  driver->unload(second);
  CHECK_THROWS_AS(driver->load({.code = "no ELF"}, log), Error);
}

}  // namespace
}  // namespace clutch::test
