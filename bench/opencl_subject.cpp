// The benchmark's work on any OpenCL platform, written as a careful application would write it.

#include <CL/opencl.hpp>
#include <algorithm>
#include <map>
#include <vector>

#include "extension_function.h"
#include "subject.h"
#include "timing.h"

namespace bench {
namespace {

constexpr const char* timed_kernels = R"(
  kernel void empty() {}
  kernel void advance(global uint* words, uint rounds) {
    uint word = words[get_global_id(0)];
    for (uint round = 0; round < rounds; ++round) word = word * 1664525u + 1013904223u;
    words[get_global_id(0)] = word;
  })";

constexpr const char* four_small_kernels = R"(
  kernel void store(global uint* out) { *out = CONSTANT; }
  kernel void saxpy(global float* y, global const float* x, float a) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
  }
  kernel void wave(global float* x) {
    float v = x[get_global_id(0)];
    x[get_global_id(0)] = sin(v) * exp(-v * v);
  }
  kernel void sum(global float* sums, global const float* x, local float* part) {
    uint i = get_local_id(0);
    part[i] = x[get_global_id(0)];
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (i < step) part[i] += part[i + step];
    }
    if (i == 0) sums[get_group_id(0)] = part[0];
  })";

cl_mem_flags flags_for(AllocMode mode) {
  if (mode == AllocMode::use_host_ptr) return CL_MEM_USE_HOST_PTR;
  if (mode == AllocMode::copy_in) return CL_MEM_COPY_HOST_PTR;
  return mode == AllocMode::alloc_host_ptr ? CL_MEM_ALLOC_HOST_PTR : CL_MEM_READ_WRITE;
}

/// Launches of one work-item in a cl_khr_command_buffer, of revision 0.9.5 or later.
class Recording {
 public:
  Recording(const cl::CommandQueue& queue, const cl::Kernel& kernel, unsigned count)
      : device_(queue.getInfo<CL_QUEUE_DEVICE>()),
        enqueue_(find<cl_int(cl_uint, void*, void*, cl_uint, void*, void*)>(
            "clEnqueueCommandBufferKHR")) {
    const auto create =
        find<void*(cl_uint, const cl_command_queue*, void*, cl_int*)>("clCreateCommandBufferKHR");
    const auto record =
        find<cl_int(void*, void*, void*, cl_kernel, cl_uint, const size_t*, const size_t*,
                    const size_t*, cl_uint, void*, void*, void*)>("clCommandNDRangeKernelKHR");
    commands_.reset(create(1, &queue(), nullptr, nullptr),
                    find<cl_int(void*)>("clReleaseCommandBufferKHR"));
    const std::size_t one = 1;
    while (count-- > 0) {
      expect(record(commands_.get(), nullptr, nullptr, kernel(), 1, nullptr, &one, &one, 0, nullptr,
                    nullptr, nullptr) == CL_SUCCESS);
    }
    expect(find<cl_int(void*)>("clFinalizeCommandBufferKHR")(commands_.get()) == CL_SUCCESS);
  }

  void enqueue() {
    expect(enqueue_(0, nullptr, commands_.get(), 0, nullptr, nullptr) == CL_SUCCESS);
  }

 private:
  template <class Function>
  Function* find(const char* name) const {
    return extension_function<Function>(device_, name);
  }

  cl::Device device_;
  cl_int (*enqueue_)(cl_uint, void*, void*, cl_uint, void*, void*);
  std::shared_ptr<void> commands_;
};

/// One kernel's recordings, by their number of launches.
using Recordings = std::map<unsigned, Recording>;

class OpenClSubject final : public Subject {
 public:
  explicit OpenClSubject(const cl::Device& device) : device_(device), context_(device) {
    const cl::Program program(context_, timed_kernels, true);
    empty_ = cl::Kernel(program, "empty");
    advance_ = cl::Kernel(program, "advance");
  }

  std::string platform() const override {
    const cl::Platform owner(device_.getInfo<CL_DEVICE_PLATFORM>());
    return owner.getInfo<CL_PLATFORM_NAME>() + ", " + owner.getInfo<CL_PLATFORM_VERSION>();
  }
  std::string device() const override {
    return device_.getInfo<CL_DEVICE_NAME>() + ", driver " + device_.getInfo<CL_DRIVER_VERSION>();
  }
  void* opencl_device() const override { return device_(); }

  std::unique_ptr<Buffer> create(std::size_t count, AllocMode mode,
                                 const HostMemory* host) override {
    return std::make_unique<OpenClBuffer>(*this, count * sizeof(Word), flags_for(mode),
                                          host ? host->words.get() : nullptr);
  }

  /// OpenCL's way to pinned memory is to map an ALLOC_HOST_PTR buffer.
  HostMemory allocate_pinned(std::size_t count) override {
    const std::shared_ptr<Buffer> buffer = create(count, AllocMode::alloc_host_ptr, nullptr);
    const auto unmap = [this, buffer](Word*) {
      buffer->unmap();
      finish(Queue::plain);
    };
    return {std::shared_ptr<Word[]>(buffer->map(Access::overwrite), unmap), count, true};
  }

  void launch_empty(Launches style, unsigned count) override {
    launch(empty_, empty_recordings_, style, count);
  }

  std::shared_ptr<void> gather(Crowd kind, unsigned count) override {
    struct Held {
      std::vector<cl::Buffer> buffers;
      std::vector<cl::Event> events;
      cl::UserEvent gate;
    };
    const cl::CommandQueue& other = queue(Queue::second);
    const std::shared_ptr<Held> held(new Held{.gate = cl::UserEvent(context_)}, [&](Held* done) {
      clSetUserEventStatus(done->gate(), CL_COMPLETE);
      clFinish(other());
      delete done;
    });
    const std::vector<cl::Event> gate{held->gate};
    if (kind == Crowd::parked_commands) other.enqueueBarrierWithWaitList(&gate);
    for (unsigned made = 0; made < count; ++made) {
      if (kind == Crowd::buffers) {
        other.enqueueFillBuffer(held->buffers.emplace_back(context_, 0, 64), Word{made}, 0, 64);
      } else {
        other.enqueueNDRangeKernel(empty_, cl::NullRange, 1, 1, nullptr,
                                   &held->events.emplace_back());
      }
    }
    if (kind != Crowd::parked_commands) other.finish();
    return held;
  }

  void finish(Queue which) override { queue(which).finish(); }

  Word build_and_run(Word constant) override {
    const std::string definition = "#define CONSTANT " + std::to_string(constant) + "u\n";
    cl::Kernel store(cl::Program(context_, definition + four_small_kernels, true), "store");
    const cl::Buffer out(context_, CL_MEM_WRITE_ONLY, sizeof(Word));
    store.setArg(0, out);
    Word result = 0;
    queue(Queue::plain).enqueueNDRangeKernel(store, cl::NullRange, 1);
    queue(Queue::plain).enqueueReadBuffer(out, CL_TRUE, 0, sizeof result, &result);
    return result;
  }

 private:
  class OpenClBuffer final : public Buffer {
   public:
    OpenClBuffer(OpenClSubject& subject, std::size_t size, cl_mem_flags flags, void* host)
        : subject_(subject),
          plain_(subject.queue(Queue::plain)),
          size_(size),
          buffer_(subject.context_, flags, size, host) {}

    void write(const HostMemory& source) override {
      plain_.enqueueWriteBuffer(buffer_, CL_TRUE, 0, source.bytes(), source.words.get());
    }
    void read(const HostMemory& destination) override {
      plain_.enqueueReadBuffer(buffer_, CL_TRUE, 0, destination.bytes(), destination.words.get());
    }
    void start_write(Queue queue, const HostMemory& source) override {
      subject_.queue(queue).enqueueWriteBuffer(buffer_, CL_FALSE, 0, source.bytes(),
                                               source.words.get());
    }
    void advance(Queue queue, std::size_t count, std::uint32_t rounds) override {
      subject_.advance_.setArg(0, buffer_);
      subject_.advance_.setArg(1, rounds);
      subject_.queue(queue).enqueueNDRangeKernel(subject_.advance_, cl::NullRange, count,
                                                 std::min(count, group_size));
      subject_.queue(queue).flush();
    }
    void advance_in_turns(unsigned first_turn, unsigned count) override {
      subject_.advance_.setArg(0, buffer_);
      for (cl_uint turn = first_turn; turn < first_turn + count; ++turn) {
        subject_.advance_.setArg(1, rounds_in_turn(turn));
        plain_.enqueueNDRangeKernel(subject_.advance_, cl::NullRange, 1, 1);
      }
      plain_.finish();
    }
    void advance_in_launches(Launches style, unsigned count) override {
      subject_.advance_.setArg(0, buffer_);
      subject_.advance_.setArg(1, std::uint32_t{1});
      Recordings recordings;
      subject_.launch(subject_.advance_, recordings, style, count);
    }
    void copy_from(Buffer& source) override {
      plain_.enqueueCopyBuffer(static_cast<OpenClBuffer&>(source).buffer_, buffer_, 0, 0, size_);
      plain_.finish();
    }
    void fill(std::span<const Word> pattern) override {
      expect(clEnqueueFillBuffer(plain_(), buffer_(), pattern.data(), pattern.size_bytes(), 0,
                                 size_, 0, nullptr, nullptr) == CL_SUCCESS);
      plain_.finish();
    }
    void gather_and_scatter(Buffer& pairs, Buffer& target) override {
      const cl::Buffer& wide = static_cast<OpenClBuffer&>(pairs).buffer_;
      constexpr std::size_t word = sizeof(Word);
      const std::array<std::size_t, 3> zero{};
      const std::array<std::size_t, 3> region{word, size_ / word, 1};
      plain_.enqueueCopyBufferRect(wide, buffer_, zero, zero, region, 2 * word, 0, word, 0);
      plain_.enqueueCopyBufferRect(buffer_, static_cast<OpenClBuffer&>(target).buffer_, zero, zero,
                                   region, word, 0, 2 * word, 0);
      plain_.finish();
    }
    Word* map(Access access) override {
      const cl_map_flags flags =
          access == Access::read ? CL_MAP_READ : CL_MAP_WRITE_INVALIDATE_REGION;
      mapped_ = plain_.enqueueMapBuffer(buffer_, CL_TRUE, flags, 0, size_);
      return static_cast<Word*>(mapped_);
    }
    void unmap() override { plain_.enqueueUnmapMemObject(buffer_, mapped_); }

   private:
    OpenClSubject& subject_;
    const cl::CommandQueue& plain_;
    std::size_t size_;
    cl::Buffer buffer_;
    void* mapped_ = nullptr;
  };

  void launch(const cl::Kernel& kernel, Recordings& recordings, Launches style, unsigned count) {
    const cl::CommandQueue& on = queue(is_profiled(style) ? Queue::profiling : Queue::plain);
    if (style == Launches::replayed) {
      const unsigned length = std::min(count, replayed_launches);
      Recording& recording = recordings.try_emplace(length, on, kernel, length).first->second;
      for (unsigned done = 0; done < count; done += length) recording.enqueue();
      count = 0;
    }
    std::vector<cl::Event> kept(keeps_events(style) ? count : 0);
    for (unsigned made = 0; made < count; ++made) {
      cl::Event dropped;
      cl::Event* event = kept.empty() ? &dropped : &kept[made];
      on.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1, nullptr,
                              style == Launches::plain ? nullptr : event);
    }
    on.finish();
    if (style != Launches::keeping_profiles) return;
    for (const cl::Event& event : kept) {
      expect(event.getProfilingInfo<CL_PROFILING_COMMAND_START>() <=
             event.getProfilingInfo<CL_PROFILING_COMMAND_END>());
    }
  }

  const cl::CommandQueue& queue(Queue which) {
    if (const auto made = queues_.find(which); made != queues_.end()) return made->second;
    cl_command_queue_properties properties = 0;
    if (which == Queue::profiling) properties = CL_QUEUE_PROFILING_ENABLE;
    if (which == Queue::out_of_order) properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if (properties & ~device_.getInfo<CL_DEVICE_QUEUE_PROPERTIES>()) throw Unsupported();
    return queues_.try_emplace(which, context_, device_, properties).first->second;
  }

  cl::Device device_;
  cl::Context context_;
  std::map<Queue, cl::CommandQueue> queues_;
  cl::Kernel empty_;
  cl::Kernel advance_;
  Recordings empty_recordings_;
};

}  // namespace

std::unique_ptr<Subject> open_subject(const std::string& platform, unsigned device) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const cl::Platform& candidate : platforms) {
    if (candidate.getInfo<CL_PLATFORM_NAME>().find(platform) == std::string::npos) continue;
    std::vector<cl::Device> devices;
    candidate.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    if (device >= devices.size()) throw std::runtime_error("the platform has no such device");
    return std::make_unique<OpenClSubject>(devices[device]);
  }
  throw std::runtime_error("no platform's name holds \"" + platform + '"');
}

}  // namespace bench
