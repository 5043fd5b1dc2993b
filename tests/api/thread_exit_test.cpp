// CPython ends a thread with pthread_exit when a callback wants the interpreter during shutdown.

#include <pthread.h>

#include <atomic>
#include <functional>
#include <tuple>

#include "support/pointers.h"

namespace clutch::test {
namespace {

using Count = std::atomic<int>;

/// A thread that tells how it ended.
class Thread {
 public:
  explicit Thread(std::function<void()> body) : body_(std::move(body)) {
    const auto enter = [](void* self) -> void* {
      static_cast<Thread*>(self)->body_();
      return nullptr;
    };
    REQUIRE(pthread_create(&thread_, nullptr, enter, this) == 0);
  }

  /// What the thread gave to pthread_exit, or null if its body returned.
  void* join() const {
    void* value = nullptr;
    pthread_join(thread_, &value);
    return value;
  }

 private:
  std::function<void()> body_;
  pthread_t thread_{};
};

/// A callback of any kind whose last parameter is a Count.
template <class Result, class... Parameters>
Result count_and_exit(Parameters... arguments) {
  void* count = std::get<sizeof...(Parameters) - 1>(std::tuple(arguments...));
  ++*static_cast<Count*>(count);
  pthread_exit(count);
}

struct Exiting : Fixture {
  bool still_works() const {
    const Buffer buffer = upload(Bytes(64, 1));
    run(build_kernel(add_source), {{64}}, buffer, cl_uchar{2});
    return read<std::uint8_t>(buffer) == Bytes(64, 3);
  }
  bool comes_to(int expected) const {
    return eventually([&] { return calls == expected; });
  }

  Count calls = 0;
};

TEST_CASE_METHOD(Exiting, "A thread that is cancelled in a wait or a build ends after the call") {
  const bool builds = GENERATE(false, true);
  CAPTURE(builds);
  const Program program = make_program(add_source);
  const Gate gate(context);
  cl_int code = CL_INVALID_VALUE;
  Thread thread([&] {
    // The request is there at every cancellation point of the call.
    pthread_cancel(pthread_self());
    ++calls;
    code = builds ? clBuildProgram(program, 0, nullptr, "", nullptr, nullptr)
                  : clWaitForEvents(1, gate.address());
    pthread_testcancel();
  });
  CHECK(comes_to(1));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  gate.open();
  CHECK(thread.join() == PTHREAD_CANCELED);
  CHECK(code == CL_SUCCESS);
  CHECK(still_works());
}

TEST_CASE_METHOD(Exiting, "Event callbacks run after one has ended its thread") {
  const Event event(create(clCreateUserEvent, context));
  for (int index = 0; index < 3; ++index) {
    ok(clSetEventCallback(event, CL_COMPLETE, count_and_exit<void, cl_event, cl_int, void*>,
                          &calls));
  }
  Thread([&] { clSetUserEventStatus(event, CL_COMPLETE); }).join();
  CHECK(comes_to(3));
  CHECK(still_works());
}

TEST_CASE_METHOD(Exiting, "Destructor callbacks run after one has ended its thread") {
  cl_context own = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  cl_mem buffer = create(clCreateBuffer, own, 0, 64, nullptr);
  ok(clSetContextDestructorCallback(own, count_and_exit<void, cl_context, void*>, &calls));
  // This one runs after the next, and its own call must return.
  const auto use_api = [](cl_mem, void* self) {
    auto& fixture = *static_cast<Exiting*>(self);
    if (clFlush(fixture.queue) == CL_SUCCESS) ++fixture.calls;
  };
  ok(clSetMemObjectDestructorCallback(buffer, use_api, static_cast<Exiting*>(this)));
  ok(clSetMemObjectDestructorCallback(buffer, count_and_exit<void, cl_mem, void*>, &calls));
  ok(clReleaseContext(own));
  Thread([&] { clReleaseMemObject(buffer); }).join();
  CHECK(comes_to(3));
  CHECK(still_works());
}

TEST_CASE_METHOD(Exiting, "A build's callback ends the calling thread, with its value") {
  const Program program = make_program(add_source);
  const bool links = GENERATE(false, true);
  CAPTURE(links);
  if (links) ok(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
  static cl_program built = nullptr;
  const auto notify = [](cl_program subject, void* count) {
    built = subject;
    count_and_exit<void>(count);
  };
  Thread thread([&] {
    const std::shared_ptr<void> unwound(nullptr, [&](void*) { calls += 10; });
    if (links) {
      clLinkProgram(context, 0, nullptr, "", 1, program.address(), notify, &calls, nullptr);
    } else {
      clBuildProgram(program, 0, nullptr, "", notify, &calls);
    }
  });
  CHECK(thread.join() == &calls);
  CHECK(calls == 11);
  const Program linked(links ? built : nullptr);
  CHECK(info_string(clGetProgramInfo, built, CL_PROGRAM_KERNEL_NAMES) == "add");
}

TEST_CASE_METHOD(Exiting, "Native work that ends its thread fails, and so may the error callback") {
  const bool gated = GENERATE(false, true);
  CAPTURE(gated);
  static Count reports;
  reports = 0;
  context =
      Context(create(clCreateContext, nullptr, 1, &device,
                     count_and_exit<void, const char*, const void*, size_t, void*>, &reports));
  queue = make_queue();
  const Gate gate(context);
  const auto enqueue_work = LOOK_UP(clEnqueueNativeWorkCLUTCH);
  Thread([&] {
    enqueue_work(queue, count_and_exit<cl_int, void*, void* const*, void*>, &calls, 0, nullptr,
                 gated ? 1 : 0, gated ? gate.address() : nullptr, nullptr);
  }).join();
  Thread([&] { gate.open(); }).join();
  CHECK(comes_to(1));
  CHECK(eventually([] { return reports == 1; }));
  // The failure is told once, to whatever comes next.
  clFinish(queue);
  queue = make_queue();
  CHECK(still_works());
}

TEST_CASE_METHOD(Exiting, "Commands run after an SVM free function has ended its thread") {
  const Pointer memory = allocate(*this, Memory::coarse_svm, 64);
  void* pointer = memory.get();
  for (int index = 0; index < 6; ++index) {
    Thread([&] {
      clEnqueueSVMFree(queue, 1, &pointer,
                       count_and_exit<void, cl_command_queue, cl_uint, void**, void*>, &calls, 0,
                       nullptr, nullptr);
    }).join();
  }
  CHECK(comes_to(6));
  CHECK(still_works());
}

}  // namespace
}  // namespace clutch::test
