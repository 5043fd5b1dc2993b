// The floor: the benchmark's work straight on the CUDA Driver API, with pooled allocation, and with
// pageable memory staged through pinned chunks on several threads.

#include <cuda.h>

#include <algorithm>
#include <array>
#include <boost/preprocessor/stringize.hpp>
#include <cstring>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/host.h"
#include "base/shared_library.h"
#include "base/side_by_side.h"
#include "subject.h"
#include "timing.h"

/// Calls a driver function by the versioned name that cuda.h gives it, and throws if it fails.
#define CU(function, ...)                                                                     \
  do {                                                                                        \
    static const auto address = resolve<decltype(&(function))>(BOOST_PP_STRINGIZE(function)); \
    check(address(__VA_ARGS__), #function);                                                   \
  } while (false)

namespace bench {
namespace {

constexpr const char* kernels = R"(
  .version 6.3
  .target sm_75
  .address_size 64
  .visible .entry empty() { ret; }
  .visible .entry advance(.param .u64 words, .param .u32 rounds) {
    .reg .u32 group, size, item, word, left;
    .reg .u64 address;
    .reg .pred done;
    mov.u32 group, %ctaid.x;
    mov.u32 size, %ntid.x;
    mov.u32 item, %tid.x;
    mad.lo.u32 item, group, size, item;
    ld.param.u64 address, [words];
    mad.wide.u32 address, item, 4, address;
    ld.param.u32 left, [rounds];
    ld.global.u32 word, [address];
  ROUND:
    setp.eq.u32 done, left, 0;
    @done bra STORE;
    mad.lo.u32 word, word, 1664525, 1013904223;
    sub.u32 left, left, 1;
    bra ROUND;
  STORE:
    st.global.u32 [address], word;
    ret;
  })";

template <class FunctionPointer>
FunctionPointer resolve(const char* name) {
  static const clutch::SharedLibrary driver("libcuda.so.1");
  const auto function = driver.find<FunctionPointer>(name);
  if (!function) throw std::runtime_error(clutch::format("the CUDA driver lacks {}", name));
  return function;
}

void check(CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) return;
  throw std::runtime_error(clutch::format("{} failed with {}", call, static_cast<int>(result)));
}

CUstream create_stream() {
  CUstream stream = nullptr;
  CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

CUevent create_event(unsigned flags) {
  CUevent event = nullptr;
  CU(cuEventCreate, &event, flags);
  return event;
}

HostMemory pinned_words(std::size_t count) {
  void* words = nullptr;
  CU(cuMemHostAlloc, &words, count * sizeof(Word), 0);
  const auto release = [](Word* memory) { CU(cuMemFreeHost, memory); };
  return {std::shared_ptr<Word[]>(static_cast<Word*>(words), release), count, true};
}

/// One thread's share of a staged transfer: a chunk every `stride` bytes, through two pinned
/// halves.
class StagingLane {
 public:
  static constexpr std::size_t usual_chunk = 2 << 20;
  /// Quicker in a read that gives each lane eight or more.
  static constexpr std::size_t long_chunk = 4 << 20;

  void write(CUdeviceptr to, const char* from, std::size_t size, std::size_t chunk, std::size_t at,
             std::size_t stride) {
    for (unsigned side = 0; at < size; at += stride, side ^= 1) {
      const std::size_t length = std::min(chunk, size - at);
      CU(cuEventSynchronize, copied_[side]);
      std::memcpy(half(side), from + at, length);
      CU(cuMemcpyHtoDAsync, to + at, half(side), length, stream_);
      CU(cuEventRecord, copied_[side], stream_);
    }
    CU(cuStreamSynchronize, stream_);
  }

  void read(char* to, CUdeviceptr from, std::size_t size, std::size_t chunk, std::size_t at,
            std::size_t stride) {
    const auto fetch = [&](std::size_t offset, unsigned side) {
      if (offset >= size) return;
      CU(cuMemcpyDtoHAsync, half(side), from + offset, std::min(chunk, size - offset), stream_);
      CU(cuEventRecord, copied_[side], stream_);
    };
    fetch(at, 0);
    for (unsigned side = 0; at < size; at += stride, side ^= 1) {
      fetch(at + stride, side ^ 1);
      CU(cuEventSynchronize, copied_[side]);
      std::memcpy(to + at, half(side), std::min(chunk, size - at));
    }
  }

 private:
  Word* half(unsigned side) const { return &memory_.span()[side * long_chunk / sizeof(Word)]; }

  CUstream stream_ = create_stream();
  HostMemory memory_ = pinned_words(2 * long_chunk / sizeof(Word));
  std::array<CUevent, 2> copied_ = {create_event(CU_EVENT_DISABLE_TIMING),
                                    create_event(CU_EVENT_DISABLE_TIMING)};
};

/// What a launch of one thread runs.
struct Kernel {
  CUfunction function = nullptr;
  void** arguments = nullptr;
  /// By their number of launches.
  std::map<unsigned, CUgraphExec> graphs = {};
};

/// Made with its context current. Its streams, events, graphs and module last as long as the
/// process.
class CudaSubject final : public Subject {
 public:
  CudaSubject(CUdevice device, CUcontext context)
      : device_(device), context_(context), lanes_(std::min(8U, clutch::usable_cores())) {
    CUmodule module = nullptr;
    CU(cuModuleLoadData, &module, kernels);
    CU(cuModuleGetFunction, &empty_.function, module, "empty");
    CU(cuModuleGetFunction, &advance_, module, "advance");
    CUmemoryPool pool = nullptr;
    cuuint64_t keep_all = UINT64_MAX;
    CU(cuDeviceGetDefaultMemPool, &pool, device);
    CU(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all);
  }

  std::string platform() const override {
    int version = 0;
    CU(cuDriverGetVersion, &version);
    return clutch::format("CUDA Driver API {}.{}", version / 1000, version % 1000 / 10);
  }
  std::string device() const override {
    std::array<char, 256> name{};
    CU(cuDeviceGetName, name.data(), name.size(), device_);
    return name.data();
  }

  std::unique_ptr<Buffer> create(std::size_t count, AllocMode mode,
                                 const HostMemory* host) override {
    auto buffer = std::make_unique<CudaBuffer>(*this, count);
    if (mode == AllocMode::copy_in) buffer->write(*host);
    return buffer;
  }
  HostMemory allocate_pinned(std::size_t count) override { return pinned_words(count); }

  void launch_empty(Launches style, unsigned count) override { launch(empty_, style, count); }
  void finish(Queue queue) override { CU(cuStreamSynchronize, stream(queue)); }
  Word build_and_run(Word) override { throw Unsupported(); }

 private:
  /// A map is a copy to or from pinned memory, in every mode.
  class CudaBuffer final : public Buffer {
   public:
    CudaBuffer(CudaSubject& subject, std::size_t count) : subject_(subject), count_(count) {
      CU(cuMemAllocAsync, &address_, count * sizeof(Word), subject.plain_);
    }
    ~CudaBuffer() override {
      try {
        CU(cuMemFreeAsync, address_, subject_.plain_);
      } catch (...) {
        clutch::report_exception("freeing a buffer");
      }
    }

    void write(const HostMemory& source) override {
      start_write(Queue::plain, source);
      subject_.finish(Queue::plain);
    }
    void read(const HostMemory& destination) override {
      auto* bytes = reinterpret_cast<char*>(destination.words.get());
      if (!subject_.stage(Queue::plain, destination, &StagingLane::read, bytes, address_)) {
        CU(cuMemcpyDtoHAsync, bytes, address_, destination.bytes(), subject_.plain_);
      }
      subject_.finish(Queue::plain);
    }
    void start_write(Queue queue, const HostMemory& source) override {
      const auto* bytes = reinterpret_cast<const char*>(source.words.get());
      if (!subject_.stage(queue, source, &StagingLane::write, address_, bytes)) {
        CU(cuMemcpyHtoDAsync, address_, bytes, source.bytes(), subject_.stream(queue));
      }
    }
    void advance(Queue queue, std::size_t count, std::uint32_t rounds) override {
      std::array<void*, 2> arguments = {&address_, &rounds};
      const std::size_t block = std::min(count, group_size);
      CU(cuLaunchKernel, subject_.advance_, count / block, 1, 1, block, 1, 1, 0,
         subject_.stream(queue), arguments.data(), nullptr);
    }
    void advance_in_turns(unsigned first_turn, unsigned count) override {
      for (unsigned turn = 0; turn < count; ++turn)
        advance(Queue::plain, 1, rounds_in_turn(first_turn + turn));
      subject_.finish(Queue::plain);
    }
    void advance_in_launches(Launches style, unsigned count) override {
      std::uint32_t rounds = 1;
      std::array<void*, 2> arguments = {&address_, &rounds};
      Kernel kernel{subject_.advance_, arguments.data()};
      subject_.launch(kernel, style, count);
    }
    void copy_from(Buffer& source) override {
      CU(cuMemcpyDtoDAsync, address_, static_cast<CudaBuffer&>(source).address_,
         count_ * sizeof(Word), subject_.plain_);
      subject_.finish(Queue::plain);
    }
    void fill(std::span<const Word> pattern) override {
      if (pattern.size() > 1) throw Unsupported();
      CU(cuMemsetD32Async, address_, pattern[0], count_, subject_.plain_);
      subject_.finish(Queue::plain);
    }
    void gather_and_scatter(Buffer&, Buffer&) override { throw Unsupported(); }
    Word* map(Access access) override {
      if (!mapped_.words) mapped_ = pinned_words(count_);
      access_ = access;
      if (access == Access::read) read(mapped_);
      return mapped_.words.get();
    }
    void unmap() override {
      if (access_ == Access::overwrite) start_write(Queue::plain, mapped_);
    }

   private:
    CudaSubject& subject_;
    std::size_t count_;
    CUdeviceptr address_ = 0;
    HostMemory mapped_;
    Access access_ = Access::read;
  };

  CUstream stream(Queue queue) const {
    if (queue == Queue::out_of_order) throw Unsupported();
    return queue == Queue::second ? second_ : plain_;
  }

  /// Runs a transfer on every lane, unless the driver's own copy serves `host` better.
  template <class Transfer, class To, class From>
  bool stage(Queue queue, const HostMemory& host, Transfer transfer, To to, From from) {
    if (host.pinned || host.bytes() <= StagingLane::usual_chunk) return false;
    finish(queue);
    const bool is_long_read =
        std::is_same_v<To, char*> && host.bytes() >= 8 * StagingLane::long_chunk * lanes_.size();
    const std::size_t chunk = is_long_read ? StagingLane::long_chunk : StagingLane::usual_chunk;
    clutch::run_side_by_side(lanes_.size(), [&](unsigned lane) {
      CU(cuCtxSetCurrent, context_);
      (lanes_[lane].*transfer)(to, from, host.bytes(), chunk, lane * chunk, lanes_.size() * chunk);
    });
    return true;
  }

  void launch(Kernel& kernel, Launches style, unsigned count) {
    if (style == Launches::replayed) {
      const unsigned length = std::min(count, replayed_launches);
      for (unsigned done = 0; done < count; done += length)
        CU(cuGraphLaunch, graph(kernel, length), plain_);
    } else if (style == Launches::keeping_profiles) {
      time_each(kernel, count);
    } else {
      enqueue(kernel, style, count);
    }
    finish(Queue::plain);
  }

  /// Reads how long each launch took.
  void time_each(const Kernel& kernel, unsigned count) {
    while (timers_.size() < count) {
      timers_.emplace_back(create_event(CU_EVENT_DEFAULT), create_event(CU_EVENT_DEFAULT));
    }
    const auto timers = std::span(timers_).first(count);
    for (const auto& [start, end] : timers) {
      CU(cuEventRecord, start, plain_);
      enqueue(kernel, Launches::plain, 1);
      CU(cuEventRecord, end, plain_);
    }
    finish(Queue::plain);
    for (const auto& [start, end] : timers) {
      float milliseconds = -1;
      CU(cuEventElapsedTime, &milliseconds, start, end);
      expect(milliseconds >= 0);
    }
  }

  void enqueue(const Kernel& kernel, Launches style, unsigned count) {
    for (unsigned made = 0; made < count; ++made) {
      if (is_profiled(style)) CU(cuEventRecord, start_, plain_);
      CU(cuLaunchKernel, kernel.function, 1, 1, 1, 1, 1, 1, 0, plain_, kernel.arguments, nullptr);
      if (is_profiled(style)) CU(cuEventRecord, end_, plain_);
      if (style == Launches::with_events || style == Launches::keeping_events) {
        CU(cuEventRecord, untimed_, plain_);
      }
    }
  }

  CUgraphExec graph(Kernel& kernel, unsigned length) {
    CUgraphExec& executable = kernel.graphs[length];
    if (executable) return executable;
    CUgraph captured = nullptr;
    CU(cuStreamBeginCapture, plain_, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    enqueue(kernel, Launches::plain, length);
    CU(cuStreamEndCapture, plain_, &captured);
    CU(cuGraphInstantiateWithFlags, &executable, captured, 0);
    return executable;
  }

  CUdevice device_;
  CUcontext context_;
  std::vector<StagingLane> lanes_;
  CUstream plain_ = create_stream();
  CUstream second_ = create_stream();
  CUevent untimed_ = create_event(CU_EVENT_DISABLE_TIMING);
  CUevent start_ = create_event(CU_EVENT_DEFAULT);
  CUevent end_ = create_event(CU_EVENT_DEFAULT);
  std::vector<std::pair<CUevent, CUevent>> timers_;
  Kernel empty_;
  CUfunction advance_ = nullptr;
};

}  // namespace

std::unique_ptr<Subject> open_subject(const std::string& platform, unsigned device) {
  if (!platform.empty() && platform != "CUDA")
    throw std::runtime_error("the only platform is CUDA");
  CUdevice handle = 0;
  CUcontext context = nullptr;
  CU(cuInit, 0);
  CU(cuDeviceGet, &handle, static_cast<int>(device));
  CU(cuDevicePrimaryCtxRetain, &context, handle);
  CU(cuCtxSetCurrent, context);
  return std::make_unique<CudaSubject>(handle, context);
}

}  // namespace bench
