#include <numeric>

#include "support/kernel_fault.h"
#include "support/pointers.h"
#include "support/process.h"

namespace clutch::test {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

TEST_CASE("A kernel's bad write fails all that depends on it", "[.][bad-write]") {
  check_kernel_fault([](const Fixture& fixture, const Queue& queue, const Buffer& buffer,
                        const Event& after, Event& event) {
    const Kernel stray =
        fixture.build_kernel("kernel void k(global int* to) { to[1L << 40] = 1; }");
    set_arguments(stray, buffer);
    ok(clEnqueueTask(queue, stray, 1, after.address(), event.out()));
  });
}

TEST_CASE_METHOD(Fixture, "A full device refuses a buffer, and keeps the others", "[.][full]") {
  const std::size_t size = device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 40;
  const auto try_to_fill = [&](cl_mem buffer, std::size_t value) {
    return clEnqueueFillBuffer(queue, buffer, &value, 1, 0, size, 0, nullptr, nullptr);
  };
  std::vector<Buffer> buffers;
  cl_int code = CL_SUCCESS;
  while (code == CL_SUCCESS && buffers.size() <= 40) {
    buffers.push_back(make_buffer(size));
    code = try_to_fill(buffers.back(), buffers.size());
  }
  REQUIRE(code == CL_MEM_OBJECT_ALLOCATION_FAILURE);
  REQUIRE(buffers.size() > 30);

  // The memory comes back though nobody has waited for the work that still holds it.
  ok(try_to_fill(buffers.front(), 0));
  buffers.front().reset();
  CHECK(try_to_fill(buffers.back(), buffers.size()) == CL_SUCCESS);
  for (std::size_t index = 1; index < buffers.size(); ++index) {
    std::uint8_t last = 0;
    ok(clEnqueueReadBuffer(queue, buffers[index], CL_TRUE, size - 1, 1, &last, 0, nullptr,
                           nullptr));
    CHECK(last == index + 1);
  }
}

/// One thread's random commands on two small buffers, mirrored on the host.
class Worker {
 public:
  Worker(const Fixture& fixture, const Program& program, unsigned seed)
      : fixture_(fixture),
        random_(seed),
        queue_(fixture.make_queue(seed % 2 ? CL_QUEUE_PROFILING_ENABLE : 0)),
        add_(create(clCreateKernel, program, "add")),
        buffers_{fixture.upload(mirrors_[0]), fixture.upload(mirrors_[1])} {}

  void run(unsigned commands) {
    for (unsigned done = 0; done < commands; ++done) step();
    ok(clFinish(queue_));
  }

  unsigned right = 0;
  unsigned wrong = 0;

 private:
  static constexpr std::size_t size = 64;

  void step() {
    const std::size_t one = random_() % 2;
    const auto value = static_cast<std::uint8_t>(random_());
    const std::size_t part = 1 + random_() % size;
    const std::size_t kind = random_() % 100;
    Bytes& mirror = mirrors_[one];
    Event event;
    if (kind < 76) {
      set_arguments(add_, buffers_[one], value);
      ok(clEnqueueNDRangeKernel(queue_, add_, 1, nullptr, &part, nullptr, 0, nullptr,
                                kind < 10 ? event.out() : nullptr));
      for (std::size_t i = 0; i < part; ++i) mirror[i] += value;
    } else if (kind < 84) {
      ok(clEnqueueFillBuffer(queue_, buffers_[one], &value, 1, 0, part, 0, nullptr, nullptr));
      std::fill_n(mirror.begin(), part, value);
    } else if (kind < 92) {
      ok(clEnqueueCopyBuffer(queue_, buffers_[1 - one], buffers_[one], 0, 0, part, 0, nullptr,
                             nullptr));
      std::copy_n(mirrors_[1 - one].begin(), part, mirror.begin());
    } else if (kind < 95) {
      ok(clEnqueueMarkerWithWaitList(queue_, 0, nullptr, event.out()));
      ok(clSetEventCallback(event, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr));
    } else if (kind < 97) {
      Buffer fresh = fixture_.make_buffer(size, kind % 2 ? CL_MEM_ALLOC_HOST_PTR : 0);
      ok(clEnqueueCopyBuffer(queue_, buffers_[one], fresh, 0, 0, size, 0, nullptr, nullptr));
      buffers_[one] = std::move(fresh);
    } else if (kind < 98) {
      std::iota(mirror.begin(), mirror.end(), value);
      ok(clEnqueueWriteBuffer(queue_, buffers_[one], CL_TRUE, 0, size, mirror.data(), 0, nullptr,
                              nullptr));
    } else if (kind < 99) {
      std::uint8_t* mapped = map(queue_, buffers_[one], CL_MAP_READ, 0, size);
      ++(Bytes(mapped, mapped + size) == mirror ? right : wrong);
      unmap(queue_, buffers_[one], mapped);
    } else {
      ++(read_buffer<std::uint8_t>(queue_, buffers_[one]) == mirror ? right : wrong);
    }
  }

  const Fixture& fixture_;
  std::minstd_rand random_;
  Queue queue_;
  Kernel add_;
  std::array<Bytes, 2> mirrors_{Bytes(size), Bytes(size)};
  std::array<Buffer, 2> buffers_;
};

/// Runs ten rounds. The first two let pools and threads come to their size.
void soak(const Fixture& fixture, unsigned commands) {
  constexpr unsigned threads = 8;
  constexpr unsigned rounds = 10;
  const Program program = fixture.build(add_source);
  std::vector<Worker> workers;
  workers.reserve(threads);
  for (unsigned seed = 1; seed <= threads; ++seed) workers.emplace_back(fixture, program, seed);
  std::vector<std::size_t> on_host;
  std::vector<std::size_t> on_device;
  for (unsigned round = 0; round < rounds; ++round) {
    std::vector<std::future<void>> running;
    running.reserve(threads);
    for (Worker& worker : workers) {
      running.push_back(
          std::async(std::launch::async, &Worker::run, &worker, commands / threads / rounds));
    }
    for (std::future<void>& thread : running) thread.get();
    on_host.push_back(resident_bytes());
    const auto account = account_of(fixture.device, CL_DEVICE_DEVICE_MEMORY_ACCOUNT_CLUTCH);
    on_device.push_back(account.bytes + account.pooled_bytes);
  }
  for (const Worker& worker : workers) {
    CHECK(worker.wrong == 0);
    CHECK(worker.right > commands / threads / 100);
  }
  CAPTURE(on_host, on_device);
// The sanitizers hold on to freed memory.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  CHECK(on_host.back() <= on_host[1] + 16 * mebibyte);
#endif
  CHECK(on_device.back() <= on_device[1] + mebibyte);
}

TEST_CASE_METHOD(Fixture, "Eight threads issue ten million commands in flat memory", "[.][soak]") {
  soak(*this, 10'000'000);
}

TEST_CASE_METHOD(Fixture, "Eight threads issue mixed commands with right results") {
  soak(*this, 8000);
}

}  // namespace
}  // namespace clutch::test
