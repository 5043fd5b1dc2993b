#include "device/cpu/grid.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <mutex>

#include "base/align.h"
#include "base/error.h"
#include "base/host.h"
#include "device/cpu/kernel_thread.h"

namespace clutch::cpu {
namespace {

/// Pages that one thread lends to each group that it runs.
class Pages {
 public:
  Pages() = default;
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { release(); }

  /// At least `size` bytes, or null. The earlier contents are lost.
  std::byte* take(std::uint64_t size) noexcept {
    if (pages_ && size <= size_) return pages_;
    release();
    size = std::max(size, 256 * kibibyte);
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    size_ = size;
    return pages_ = static_cast<std::byte*>(pages);
  }

 private:
  void release() noexcept {
    if (pages_) munmap(pages_, size_);
    pages_ = nullptr;
  }

  std::byte* pages_ = nullptr;
  std::uint64_t size_ = 0;
};

thread_local Pages local_pages;
thread_local Pages scratch_pages;

std::byte* take_scratch(std::uint64_t size) { return scratch_pages.take(size); }

unsigned cores() {
  static const unsigned count = usable_cores();
  return count;
}

}  // namespace

/// A grid while it runs. Each thread that takes part claims a few groups at a time.
class Grid::Run {
 public:
  explicit Run(const Grid& grid)
      : grid_(grid),
        count_(std::uint64_t{grid.groups_[0]} * grid.groups_[1] * grid.groups_[2]),
        claim_(std::max<std::uint64_t>(1, count_ / cores() / claims_per_core)) {}

  bool has_unclaimed() const { return next_ < count_; }
  bool worth_sharing() const { return count_ > 1 && cores() > 1; }
  bool failed() const { return failed_; }

  void take_part() noexcept {
    CpuGroup group{.parameters = reinterpret_cast<const std::byte*>(grid_.parameters_.data()),
                   .local_memory = local_pages.take(grid_.local_memory_size_),
                   .scratch = take_scratch,
                   .local_size = grid_.local_size_,
                   .local_memory_size = grid_.local_memory_size_};
    for (std::uint64_t first = next_.fetch_add(claim_); first < count_;
         first = next_.fetch_add(claim_)) {
      if (!group.local_memory || !run_groups(group, first, std::min(claim_, count_ - first))) {
        failed_ = true;
        next_ = count_;
      }
    }
  }

  /// The crew's threads that are in take_part(), under the crew's lock.
  unsigned joined = 0;

 private:
  /// Enough that groups of uneven cost still keep every core busy to the end.
  static constexpr std::uint64_t claims_per_core = 16;

  bool run_groups(CpuGroup& group, std::uint64_t first, std::uint64_t count) const {
    const auto [width, height, depth] = grid_.groups_;
    auto& [x, y, z] = group.group_id;
    x = first % width;
    y = first / width % height;
    z = first / width / height;
    for (; count > 0; --count) {
      if (grid_.kernel_(&group) != 0) return false;
      if (++x < width) continue;
      x = 0;
      if (++y < height) continue;
      y = 0;
      ++z;
    }
    return true;
  }

  const Grid& grid_;
  const std::uint64_t count_;
  const std::uint64_t claim_;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<bool> failed_ = false;
};

/// The threads that help every stream of every CPU device. A stream wakes one, which wakes the next
/// only if groups are left, and waits for none that has not joined: a tiny launch costs one wake.
class Grid::Crew {
 public:
  void share(Run& run) {
    std::unique_lock lock(mutex_);
    open_.push_back(&run);
    recruit();
    lock.unlock();
    run.take_part();
    lock.lock();
    std::erase(open_, &run);
    left_.wait(lock, [&] { return run.joined == 0; });
  }

 private:
  void recruit() noexcept {
    if (working_ < threads_) return opened_.notify_one();
    if (threads_ + 1 >= cores()) return;
    try {
      start_kernel_thread("clutch-kernels", [this] { serve(); });
      ++threads_;
    } catch (...) {
      report_exception("spreading a kernel over the cores");
    }
  }

  /// The run with groups left that has the least help.
  Run* neediest() const {
    Run* best = nullptr;
    for (Run* run : open_) {
      if (run->has_unclaimed() && (!best || run->joined < best->joined)) best = run;
    }
    return best;
  }

  void serve() {
    std::unique_lock lock(mutex_);
    Run* run = nullptr;
    while (opened_.wait_for(lock, idle_life, [&] { return (run = neediest()) != nullptr; })) {
      ++run->joined;
      ++working_;
      recruit();
      lock.unlock();
      run->take_part();
      lock.lock();
      --working_;
      if (--run->joined == 0) left_.notify_all();
    }
    --threads_;
  }

  std::mutex mutex_;
  std::condition_variable opened_;
  std::condition_variable left_;
  std::vector<Run*> open_;
  unsigned threads_ = 0;
  unsigned working_ = 0;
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
  static Crew& crew = *new Crew;
  Run run(*this);
  if (run.worth_sharing()) {
    crew.share(run);
  } else {
    run.take_part();
  }
  require(!run.failed(), CL_OUT_OF_RESOURCES,
          "a work-group could not run: it trapped, or there is no memory for its variables");
}

}  // namespace clutch::cpu
