#include "device/cpu/grid.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <cstring>
#include <memory>

#include "base/align.h"
#include "base/error.h"
#include "base/host.h"
#include "base/threads.h"
#include "device/cpu/host.h"

namespace clutch::cpu {
namespace {

/// Pages that one thread lends to each group that it runs.
class Pages {
 public:
  Pages() = default;
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { release(); }

  /// Returns at least `size` bytes, or null if memory is short. The earlier contents are lost.
  std::byte* take(std::uint64_t size) noexcept {
    if (pages_ && size <= size_) return pages_;
    release();
    size = std::max(size, 256 * kibibyte);
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    size_ = size;
    return pages_ = static_cast<std::byte*>(pages);
  }

  /// Large mappings are given back, because the pool may keep this thread for other work for as
  /// long as the process lives.
  void release_if_large() noexcept {
    if (size_ > 16 * mebibyte) release();
  }

 private:
  void release() noexcept {
    if (pages_) munmap(pages_, size_);
    pages_ = nullptr;
    size_ = 0;
  }

  std::byte* pages_ = nullptr;
  std::uint64_t size_ = 0;
};

thread_local Pages local_pages;
thread_local Pages scratch_pages;

unsigned cores() {
  static const unsigned count = usable_cores();
  return count;
}

static_assert(cpu_stack_span + 4 * mebibyte <= job_stack_size);

/// The point to which a kernel jumps back if it recurses too deeply. An exception would not work,
/// because kernels have no unwinding tables.
thread_local std::jmp_buf abandoned;

/// The limit on the scratch memory of the group that this thread runs.
thread_local std::uint64_t scratch_limit = 0;

std::byte* take_scratch(std::uint64_t size) {
  return size <= scratch_limit ? scratch_pages.take(size) : nullptr;
}

/// The number of pool threads that are helping to run grids, on all CPU devices together. The aim
/// is at most one for each core, apart from the core of the stream's own thread.
std::atomic<unsigned> helpers = 0;

}  // namespace

/// A grid while it runs. Each thread that takes part claims a few groups at a time, and calls one
/// helper if groups are left. No thread waits for a helper that has claimed nothing, so a tiny
/// launch costs only the waking of one thread.
class Grid::Run : public std::enable_shared_from_this<Run> {
 public:
  explicit Run(const Grid& grid)
      : grid_(grid),
        count_(std::uint64_t{grid.groups_[0]} * grid.groups_[1] * grid.groups_[2]),
        claim_size_(std::max<std::uint64_t>(1, count_ / cores() / claims_per_core)),
        claims_(divide_up(count_, claim_size_)) {}

  /// Returns the code of a group that failed, or 0 if none did.
  std::int32_t run_to_the_end() {
    take_part();
    for (unsigned ended = ended_; ended != claims_; ended = ended_) ended_.wait(ended);
    return failure_;
  }

 private:
  /// There are this many claims for each core, so that groups of uneven cost still keep every core
  /// busy to the end.
  static constexpr std::uint64_t claims_per_core = 16;

  /// A thread may use `grid_` only while it holds a claim, because the grid lives only until the
  /// last claim has ended.
  void take_part() noexcept {
    // Without this limit, the system would map more memory than it has, and would kill the process
    // when the groups filled that memory.
    scratch_limit = memory_ / std::clamp(claims_, 1U, cores());
    for (unsigned claim = next_claim(); claim < claims_; claim = next_claim()) {
      const std::uint64_t first = claim * claim_size_;
      if (failure_ == 0) {
        if (const std::int32_t code = try_groups(first, std::min(claim_size_, count_ - first))) {
          failure_ = code;
        }
      }
      if (++ended_ == claims_) ended_.notify_one();
    }
    scratch_pages.release_if_large();
  }

  /// Waking a helper may stop this thread for a while, so it comes before the claim. Groups then
  /// start in their order, as on a GPU.
  unsigned next_claim() noexcept {
    if (next_ + 1 < claims_) call_helper();
    return next_++;
  }

  void call_helper() noexcept {
    if (helpers + 1 >= cores() || helper_is_called_.exchange(true)) return;
    ++helpers;
    try {
      run_in_background(
          [run = shared_from_this()] {
            run->helper_is_called_ = false;
            run->take_part();
            --helpers;
          },
          WithNoThread::fail);
    } catch (...) {
      --helpers;
      report_exception("spreading a kernel over the cores");
    }
  }

  std::int32_t try_groups(std::uint64_t first, std::uint64_t count) const {
    return setjmp(abandoned) == 0 ? run_groups(first, count) : cpu_kernel_too_large;
  }

  std::int32_t run_groups(std::uint64_t first, std::uint64_t count) const {
    CpuGroup group{.parameters = reinterpret_cast<const std::byte*>(grid_.parameters_.data()),
                   .local_memory = local_pages.take(grid_.local_memory_size_),
                   .scratch = take_scratch,
                   .stack_top = static_cast<const std::byte*>(__builtin_frame_address(0)),
                   .abandon = [] { std::longjmp(abandoned, 1); },
                   .local_size = grid_.local_size_,
                   .local_memory_size = grid_.local_memory_size_};
    if (!group.local_memory) return cpu_kernel_lacks_scratch;
    const auto [width, height, depth] = grid_.groups_;
    auto& [x, y, z] = group.group_id;
    x = first % width;
    y = first / width % height;
    z = first / width / height;
    for (; count > 0; --count) {
      if (const std::int32_t code = grid_.kernel_(&group)) return code;
      if (++x < width) continue;
      x = 0;
      if (++y < height) continue;
      y = 0;
      ++z;
    }
    return 0;
  }

  const Grid& grid_;
  const std::uint64_t memory_ = memory_for_devices();
  const std::uint64_t count_;
  const std::uint64_t claim_size_;
  const unsigned claims_;
  std::atomic<unsigned> next_ = 0;
  std::atomic<unsigned> ended_ = 0;
  std::atomic<bool> helper_is_called_ = false;
  std::atomic<std::int32_t> failure_ = 0;
};

Grid::Grid(const GridLaunch& launch)
    : kernel_(reinterpret_cast<CpuKernel>(launch.function)),
      groups_(launch.groups),
      local_size_(launch.local_size),
      local_memory_size_(launch.dynamic_local_size),
      parameters_(divide_up(launch.parameters.size(), sizeof(Line))) {
  std::memcpy(parameters_.data(), launch.parameters.data(), launch.parameters.size());
}

void Grid::run() const {
  const std::int32_t failure = std::make_shared<Run>(*this)->run_to_the_end();
  require(failure != cpu_kernel_too_large, CL_OUT_OF_RESOURCES,
          "a work-item of the kernel needs more than {} MiB of private memory, or {} MiB with "
          "recursion",
          cpu_private_limit / mebibyte, cpu_recursion_limit / mebibyte);
  require(failure == 0, CL_OUT_OF_RESOURCES,
          "a work-group could not run: there is no memory for its local and private variables");
}

}  // namespace clutch::cpu
