#include <dlfcn.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <memory>

#include "support/commands.h"
#include "support/process.h"

namespace clutch::test {
namespace {

struct Adder : Fixture {
  void add(unsigned times) const {
    while (times-- > 0) run(kernel, {{size}}, buffer, cl_uchar{1});
  }
  bool holds(std::uint8_t value) const { return read<std::uint8_t>(buffer) == Bytes(size, value); }

  static constexpr std::size_t size = 1 << 16;
  Buffer buffer = upload(Bytes(size, 0));
  Kernel kernel = build_kernel(add_source);
};

/// Whether a forked process finds `check` true, soon.
template <class Check>
bool holds_in_fork(Check check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

void check_clean_child(const char* name) {
  const Outcome outcome = run_child(name, {{"CLUTCH_LOG", ""}});
  INFO(outcome.output);
  CHECK(outcome.passed);
  CHECK(outcome.errors.empty());
}

TEST_CASE("child: fork before any use", "[.child]") {
  CHECK(holds_in_fork([] {
    const Adder adder;
    adder.add(3);
    return adder.holds(3);
  }));
}

TEST_CASE("A child that is forked before any use works") {
  check_clean_child("child: fork before any use");
}

TEST_CASE_METHOD(Adder, "A child that is forked later gets errors, and its parent goes on") {
  add(100);
  CHECK(holds_in_fork([&] {
    return clFinish(queue) == CL_OUT_OF_RESOURCES &&
           refusal(clCreateBuffer, context, 0, size, nullptr) == CL_OUT_OF_RESOURCES;
  }));
  CHECK(holds(100));
}

/// Made before Clutch and the GPU's driver start, and so destroyed after what they leave for exit.
std::unique_ptr<Adder> survivor;

TEST_CASE("child: exit with work in flight", "[.child]") {
  survivor = std::make_unique<Adder>();
  // It is never opened, so what waits for it stays reachable only from here.
  static volatile cl_event gate = create(clCreateUserEvent, survivor->context);
  fill(survivor->make_queue(), survivor->make_buffer(16), 1, gate);
  survivor->add(500);
  const Event last = fill(survivor->queue, survivor->buffer, 1);
  CHECK(
      clSetEventCallback(last, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr) == CL_SUCCESS);
}

TEST_CASE("Exit with work in flight, and releases from static destructors, are clean") {
  check_clean_child("child: exit with work in flight");
}

TEST_CASE_METHOD(Adder, "Closing the library once too often leaves its work running") {
  Dl_info library{};
  REQUIRE(dladdr(*reinterpret_cast<void* const*>(queue.get()), &library) != 0);
  add(50);
  void* handle = dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  REQUIRE(handle);
  // The second is the loader's own reference.
  dlclose(handle);
  dlclose(handle);
  CHECK(holds(50));
}

TEST_CASE_METHOD(Fixture, "child: change of folder", "[.child]") {
  std::filesystem::current_path("/proc/self/fdinfo");
  CHECK(build_kernel(add_source).get() != nullptr);
}

TEST_CASE_METHOD(Fixture, "A library that was found by a relative path builds after a chdir") {
  Dl_info library{};
  REQUIRE(dladdr(*reinterpret_cast<void* const*>(queue.get()), &library) != 0);
  const TemporaryFolder vendors;
  write_file(vendors.path() / "clutch.icd",
             ("." / std::filesystem::relative(library.dli_fname)).string() + "\n");
  check_child("child: change of folder", {{"OCL_ICD_VENDORS", vendors.path() / ""}});
}

TEST_CASE("child: signals during waits", "[.child]") {
  static std::atomic<unsigned> signals = 0;
  // With no SA_RESTART, each one interrupts a system call.
  struct sigaction action{};
  action.sa_handler = [](int) { ++signals; };
  sigaction(SIGALRM, &action, nullptr);
  const itimerval often{{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &often, nullptr);
  const Adder adder;
  std::uint8_t added = 0;
  for (const unsigned before = signals; signals < before + 50;) {
    adder.add(100);
    REQUIRE(adder.holds(added += 100));
  }
  const itimerval never{};
  setitimer(ITIMER_REAL, &never, nullptr);
}

TEST_CASE("Signals during a build or a wait change nothing") {
  check_clean_child("child: signals during waits");
}

}  // namespace
}  // namespace clutch::test
