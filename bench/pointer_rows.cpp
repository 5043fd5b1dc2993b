// Unified shared memory against buffers, on any platform that has the extension.

#include <algorithm>
#include <numeric>

#include "extension_function.h"
#include "kernels/workbench.h"

namespace bench {
namespace {

enum class Memory : std::uint8_t { buffer, device, shared };

/// Words in one of those kinds of memory.
class Array {
 public:
  /// The extension's functions are looked up once, outside what is timed.
  struct Calls {
    explicit Calls(const cl::Device& device) {
      if (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_intel_unified_shared_memory") ==
          std::string::npos) {
        throw Unsupported();
      }
      const auto find = [&]<class Function>(Function*& function, const char* name) {
        function = extension_function<Function>(device, name);
      };
      find(device_alloc, "clDeviceMemAllocINTEL");
      find(shared_alloc, "clSharedMemAllocINTEL");
      find(free, "clMemFreeINTEL");
      find(set_argument, "clSetKernelArgMemPointerINTEL");
      find(migrate, "clEnqueueMigrateMemINTEL");
      find(copy, "clEnqueueMemcpyINTEL");
    }

    clDeviceMemAllocINTEL_fn device_alloc = nullptr;
    clSharedMemAllocINTEL_fn shared_alloc = nullptr;
    clMemFreeINTEL_fn free = nullptr;
    clSetKernelArgMemPointerINTEL_fn set_argument = nullptr;
    clEnqueueMigrateMemINTEL_fn migrate = nullptr;
    clEnqueueMemcpyINTEL_fn copy = nullptr;
  };

  Array(const Workbench& cl, const Calls& calls, Memory memory, std::size_t count)
      : cl_(cl), calls_(calls), size_(count * sizeof(Word)) {
    if (memory == Memory::buffer) {
      buffer_ = cl.allocate<Word>(count);
      return;
    }
    const auto allocate = memory == Memory::device ? calls.device_alloc : calls.shared_alloc;
    pointer_ = allocate(cl.context(), cl.device(), nullptr, size_, 0, nullptr);
    expect(pointer_ != nullptr);
  }
  ~Array() {
    if (pointer_) calls_.free(cl_.context(), pointer_);
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  Word* on_host() const { return static_cast<Word*>(pointer_); }

  void give_to(cl::Kernel& kernel, cl_uint index) const {
    expect((pointer_ ? calls_.set_argument(kernel(), index, pointer_)
                     : kernel.setArg(index, buffer_)) == CL_SUCCESS);
  }

  void prefetch() const {
    if (!pointer_) return;
    expect(calls_.migrate(cl_.queue(), pointer_, size_, 0, 0, nullptr, nullptr) == CL_SUCCESS);
  }

  std::vector<Word> read() const {
    if (!pointer_) return cl_.read<Word>(buffer_);
    std::vector<Word> words(size_ / sizeof(Word));
    expect(calls_.copy(cl_.queue(), CL_TRUE, words.data(), pointer_, size_, 0, nullptr, nullptr) ==
           CL_SUCCESS);
    return words;
  }

 private:
  const Workbench& cl_;
  const Calls& calls_;
  const std::size_t size_;
  cl::Buffer buffer_;
  void* pointer_ = nullptr;
};

constexpr const char* number_source =
    "kernel void number(global uint* words) { words[get_global_id(0)] = get_global_id(0); }";

template <Memory memory>
double stream(Subject& subject, std::size_t count) {
  const Workbench cl(subject);
  const Array::Calls calls(cl.device);
  const Array from(cl, calls, memory, count);
  const Array to(cl, calls, memory, count);
  if (memory == Memory::shared) {
    // Both begin on the host, so that only the prefetch can put them on the device in time.
    std::iota(from.on_host(), from.on_host() + count, 0);
    std::fill_n(to.on_host(), count, 0);
  } else {
    cl::Kernel number = cl.kernel(number_source);
    from.give_to(number, 0);
    cl.queue.enqueueNDRangeKernel(number, cl::NullRange, count);
  }
  from.prefetch();
  to.prefetch();

  cl::Kernel triple = cl.kernel(R"(
    kernel void triple(global uint4* to, global const uint4* from) {
      to[get_global_id(0)] = 3 * from[get_global_id(0)];
    })");
  to.give_to(triple, 0);
  from.give_to(triple, 1);
  const double milliseconds = cl.milliseconds(triple, count / 4, cl::NullRange);
  const std::vector<Word> words = to.read();
  for (std::size_t i = 0; i < count; ++i) expect(words[i] == static_cast<Word>(3 * i));
  return 2e-6 * static_cast<double>(count * sizeof(Word)) / milliseconds;
}

template <Memory memory>
double allocate(Subject& subject, std::size_t /*count*/) {
  constexpr std::size_t count = (64 << 20) / sizeof(Word);
  const Workbench cl(subject);
  const Array::Calls calls(cl.device);
  cl::Kernel number = cl.kernel(number_source);
  const auto cycle = [&](bool checks) {
    const Array array(cl, calls, memory, count);
    array.give_to(number, 0);
    cl.queue.enqueueNDRangeKernel(number, cl::NullRange, 32);
    cl.queue.finish();
    if (checks) expect(array.read()[31] == 31);
  };
  cycle(true);
  return 1e6 * median_seconds([&] { cycle(false); });
}

}  // namespace

std::vector<Row> all_rows() {
  return {
      {"stream-buffer", "GB/s", "a kernel reads one buffer and writes another",
       stream<Memory::buffer>},
      {"stream-device", "GB/s", "the same in device allocations", stream<Memory::device>},
      {"stream-shared", "GB/s", "the same in shared allocations, prefetched from the host",
       stream<Memory::shared>},
      {"allocate-buffer", "us", "create 64 MiB, launch on it, finish, release",
       allocate<Memory::buffer>},
      {"allocate-device", "us", "the same with a device allocation", allocate<Memory::device>},
  };
}

}  // namespace bench
