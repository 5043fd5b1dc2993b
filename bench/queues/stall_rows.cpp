// How long one queue's or one context's long work holds up another.

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <future>
#include <thread>

#include "queues/lane.h"

namespace bench {
namespace {

using namespace std::chrono_literals;

constexpr double milli = 1e3;
constexpr double long_kernel_seconds = 0.3;
constexpr std::size_t mebibyte = 1 << 20;
constexpr const char* two_kernels = R"(
  kernel void count(global uint* n) { ++*n; }
  kernel void twice(global uint* n) { *n += 2; })";

/// What the rows do things with. Its program was built once before, and so is in the cache.
struct Stage {
  explicit Stage(const Subject& subject) : cl(subject), spinner(cl) { run(kernel, word); }

  void build() { program = built(cl, two_kernels); }
  /// Launches the kernel on a buffer, and checks that it has counted.
  void run(cl::Kernel& counting, const cl::Buffer& buffer, Word step = 1,
           const cl::NDRange& offset = cl::NullRange) const {
    Word value = 7;
    cl.queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, sizeof value, &value);
    counting.setArg(0, buffer);
    cl.queue.enqueueNDRangeKernel(counting, offset, 1);
    cl.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof value, &value);
    expect(value == 7 + step);
  }
  void use_new(std::size_t size, cl_mem_flags flags = 0) {
    spare =
        cl::Buffer(cl.context, flags, size, flags == CL_MEM_USE_HOST_PTR ? host.data() : nullptr);
    run(kernel, spare);
  }
  void release_spare() { spare = cl::Buffer(); }
  void release_program() {
    kernel = cl::Kernel();
    program = cl::Program();
  }

  Workbench cl;
  Spinner spinner;
  /// The queue of the long kernel.
  cl::CommandQueue busy{cl.context, cl.device};
  cl::Program program = built(cl, two_kernels);
  cl::Kernel kernel{program, "count"};
  cl::Buffer word = cl.allocate<Word>(1);
  cl::Buffer spare;
  std::vector<char> host = std::vector<char>(8 * mebibyte);
};

using Action = std::function<void(Stage&)>;

void start_long_kernel(Stage& stage) {
  stage.spinner.start(stage.busy, long_kernel_seconds);
  stage.busy.flush();
  std::this_thread::sleep_for(10ms);
}

/// The time of an action in one context, while another context's kernel runs.
auto beside_context(const Action& before, const Action& action) {
  return [=](Subject& subject, std::size_t) {
    Stage neighbour(subject);
    Stage stage(subject);
    if (before) before(stage);
    start_long_kernel(neighbour);
    const double time = seconds([&] { action(stage); });
    neighbour.busy.finish();
    return milli * time;
  };
}

/// The longest launch and finish of another thread, while this one runs a long kernel and acts.
auto beside_queue(const Action& before, const Action& action) {
  return [=](Subject& subject, std::size_t) {
    Stage stage(subject);
    Lane lane(stage.cl, built(stage.cl, count_source));
    if (before) before(stage);
    std::atomic<bool> is_over = false;
    std::future<double> worst = std::async(std::launch::async, [&] {
      double longest = 0;
      for (; !is_over; std::this_thread::sleep_for(200us)) {
        longest = std::max(longest, seconds([&] { lane.round_trip(); }));
      }
      return longest;
    });
    const std::shared_ptr<void> ends_thread(nullptr, [&](void*) { is_over = true; });
    start_long_kernel(stage);
    action(stage);
    stage.busy.finish();
    is_over = true;
    const double time = worst.get();
    lane.check();
    return milli * time;
  };
}

Action enqueue_more(std::chrono::microseconds gap) {
  return [=](Stage& stage) {
    for (int turn = 0; turn < 3000; ++turn) {
      stage.spinner.start(stage.busy, 0);
      if (gap == 0us && turn % 4 == 0) stage.busy.enqueueFillBuffer(stage.word, Word{}, 0, 4);
      const auto until = std::chrono::steady_clock::now() + gap;
      while (std::chrono::steady_clock::now() < until) {
      }
    }
  };
}

/// Standard output goes into a pipe that nobody reads, until drain().
class BlockedOutput {
 public:
  BlockedOutput() {
    std::fflush(stdout);
    expect(pipe(ends_.data()) == 0);
    dup2(ends_[1], STDOUT_FILENO);
    close(ends_[1]);
  }
  ~BlockedOutput() {
    dup2(original_, STDOUT_FILENO);
    close(original_);
    close(ends_[0]);
  }
  BlockedOutput(const BlockedOutput&) = delete;
  BlockedOutput& operator=(const BlockedOutput&) = delete;

  void drain(std::size_t bytes) {
    std::array<char, 4096> text{};
    while (bytes > 0) {
      const ssize_t got = read(ends_[0], text.data(), text.size());
      expect(got > 0);
      bytes -= got;
    }
  }

 private:
  std::array<int, 2> ends_{};
  int original_ = dup(STDOUT_FILENO);
};

double marker_beside_printf(Subject& subject, std::size_t /*count*/) {
  constexpr std::size_t lines = 5000;
  constexpr std::size_t line_size = 41;
  const Workbench cl(subject);
  const cl::CommandQueue other(cl.context, cl.device);
  const cl::Kernel print =
      cl.kernel(R"(kernel void print() { printf("%40d\n", (int)get_global_id(0)); })");
  BlockedOutput output;
  std::future<void> printer = std::async(std::launch::async, [&] {
    cl.queue.enqueueNDRangeKernel(print, cl::NullRange, lines);
    cl.queue.finish();
    std::fflush(stdout);
  });
  std::future<void> reader = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(500ms);
    output.drain(lines * line_size);
  });
  std::this_thread::sleep_for(200ms);
  const double time = seconds([&] {
    cl::Event marker;
    other.enqueueMarkerWithWaitList(nullptr, &marker);
    marker.wait();
  });
  printer.get();
  reader.get();
  return milli * time;
}

}  // namespace

std::vector<Row> stall_rows() {
  const auto use_host = [](Stage& stage) { stage.use_new(8 * mebibyte, CL_MEM_USE_HOST_PTR); };
  const auto first_launch = [](Stage& stage) {
    cl::Kernel twice(stage.program, "twice");
    stage.run(twice, stage.word, 2);
  };
  const auto use_and_release = [](std::size_t size, cl_mem_flags flags) {
    return [=](Stage& stage) {
      stage.use_new(size, flags);
      stage.release_spare();
    };
  };
  const auto rebuild = [](Stage& stage) {
    stage.release_program();
    stage.build();
  };
  const auto queue_row = [](const char* name, const char* what, const Action& action,
                            const Action& before = {}) {
    return Row{std::string("stall-") + name, "ms",
               std::string("the worst round trip beside a busy queue whose thread ") + what,
               beside_queue(before, action)};
  };
  const auto context_row = [](const char* name, const char* what, const Action& action,
                              const Action& before = {}) {
    return Row{std::string("neighbour-") + name, "ms",
               std::string(what) + ", beside a busy context", beside_context(before, action)};
  };
  return {
      context_row("build", "a cached build", &Stage::build),
      context_row("first-launch", "a kernel's first launch", first_launch, rebuild),
      context_row("program", "releasing a program", &Stage::release_program),
      context_row("host-buffer", "releasing a USE_HOST_PTR buffer", &Stage::release_spare,
                  use_host),
      queue_row("enqueue", "enqueues 3,000 more", enqueue_more(0us)),
      queue_row("enqueue-slowly", "launches 3,000 times, 10 us apart", enqueue_more(10us)),
      queue_row("build", "builds a cached program", &Stage::build, &Stage::release_program),
      queue_row("first-launch", "uses a kernel for the first time", first_launch),
      queue_row("offset", "uses a global offset for the first time",
                [](Stage& stage) { stage.run(stage.kernel, stage.word, 1, 1); }),
      queue_row("program", "releases a program in use",
                [](Stage& stage) {
                  stage.cl.queue.enqueueTask(stage.kernel);
                  stage.release_program();
                  stage.cl.queue.finish();
                }),
      queue_row("release", "releases a 5 GiB buffer", &Stage::release_spare,
                [](Stage& stage) {
                  const cl_ulong most = stage.cl.device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
                  stage.use_new(std::min<cl_ulong>(most, 5120 * mebibyte));
                }),
      queue_row("allocate", "uses a new 64 MiB buffer", use_and_release(64 * mebibyte, 0)),
      queue_row("host-in-flight", "releases a USE_HOST_PTR buffer in flight",
                [](Stage& stage) {
                  stage.spare = cl::Buffer(stage.cl.context, CL_MEM_USE_HOST_PTR, stage.host.size(),
                                           stage.host.data());
                  stage.kernel.setArg(0, stage.spare);
                  stage.cl.queue.enqueueTask(stage.kernel);
                  stage.release_spare();
                  stage.cl.queue.finish();
                }),
      queue_row("host", "uses a USE_HOST_PTR buffer",
                use_and_release(8 * mebibyte, CL_MEM_USE_HOST_PTR)),
      queue_row("pinned", "uses an ALLOC_HOST_PTR buffer",
                use_and_release(8 * mebibyte, CL_MEM_ALLOC_HOST_PTR)),
      queue_row("context", "makes, uses and releases another context",
                [](Stage& stage) {
                  const cl::Context context(stage.cl.device);
                  const cl::Buffer buffer(context, CL_MEM_READ_WRITE, 4096);
                  cl::CommandQueue(context, stage.cl.device)
                      .enqueueWriteBuffer(buffer, CL_TRUE, 0, 4096, stage.host.data());
                }),
      {"marker-beside-printf", "ms", "a marker, while another queue's printf fills a slow pipe",
       marker_beside_printf},
  };
}

}  // namespace bench
