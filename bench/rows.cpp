#include "rows.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <new>
#include <random>

#include "timing.h"

namespace bench {
namespace {

constexpr double micro = 1e6;
constexpr double milli = 1e3;
constexpr std::size_t words_per_mebibyte = (1 << 20) / sizeof(Word);

double gigabytes_per_second(std::size_t count, double time) {
  return static_cast<double>(count * sizeof(Word)) / time / 1e9;
}

Word advanced(Word word, std::uint32_t rounds) {
  while (rounds-- > 0) word = next_word(word);
  return word;
}

enum class Host { pageable, pinned };

HostMemory allocate(Subject& subject, Host kind, std::size_t count) {
  if (kind == Host::pinned) return subject.allocate_pinned(count);
  void* words = nullptr;
  if (posix_memalign(&words, 4096, count * sizeof(Word)) != 0) throw std::bad_alloc();
  return {std::shared_ptr<Word[]>(static_cast<Word*>(words), std::free), count};
}

/// Words that differ from each other, and from those of earlier rows.
class Pattern {
 public:
  Word operator[](std::size_t index) const { return seed_ + index * 2654435761U; }

  HostMemory make(Subject& subject, Host kind, std::size_t count) const {
    HostMemory memory = allocate(subject, kind, count);
    for (std::size_t i = 0; i < count; ++i) memory.span()[i] = (*this)[i];
    return memory;
  }

  /// Checks memory whose first `changed` words have been through one round.
  void check(const HostMemory& memory, std::size_t changed = 0) const {
    Word difference = 0;
    for (std::size_t i = 0; i < memory.count; ++i) {
      difference |= memory.span()[i] ^ (i < changed ? next_word((*this)[i]) : (*this)[i]);
    }
    expect(difference == 0);
  }

  void check(Buffer& buffer, const HostMemory& spare, std::size_t changed = 0) const {
    std::ranges::fill(spare.span(), 0);
    buffer.read(spare);
    check(spare, changed);
  }

 private:
  Word seed_ = std::random_device()();
};

std::unique_ptr<Buffer> create_classic(Subject& subject, std::size_t count) {
  return subject.create(count, AllocMode::classic, nullptr);
}

/// A kernel that keeps the device busy for about a given time, with little memory traffic.
class LongKernel {
 public:
  LongKernel(Subject& subject, double duration)
      : subject_(subject),
        host_(pattern_.make(subject, Host::pageable, count)),
        buffer_(create_classic(subject, count)) {
    buffer_->write(host_);
    run();
    double taken = 0;
    while ((taken = std::min(time(), time())) < duration / 2) rounds_ *= 2;
    rounds_ = std::max(1U, static_cast<std::uint32_t>(rounds_ * duration / taken));
  }

  void start(Queue queue) { buffer_->advance(queue, count, rounds_); }
  void run() {
    start(Queue::plain);
    subject_.finish(Queue::plain);
  }

  /// Checks `work`, which runs the kernel once.
  void check(const Work& work) {
    buffer_->write(host_);
    work();
    const HostMemory result = allocate(subject_, Host::pageable, count);
    buffer_->read(result);
    for (const std::size_t i : {std::size_t{0}, count - 1}) {
      expect(result.span()[i] == advanced(pattern_[i], rounds_));
    }
  }

 private:
  static constexpr std::size_t count = 256 * group_size;

  double time() {
    return seconds([&] { run(); });
  }

  Subject& subject_;
  Pattern pattern_;
  HostMemory host_;
  std::unique_ptr<Buffer> buffer_;
  std::uint32_t rounds_ = 1;
};

auto launches(Launches style, unsigned count) {
  return [=](Subject& subject, std::size_t) {
    const double time = median_seconds([&] { subject.launch_empty(style, count); });
    // An empty kernel leaves no trace, so the same calls are checked with a kernel that does.
    const Pattern pattern;
    const HostMemory host = pattern.make(subject, Host::pageable, 1);
    const auto buffer = create_classic(subject, 1);
    buffer->write(host);
    buffer->advance_in_launches(style, count);
    buffer->read(host);
    expect(host.span()[0] == advanced(pattern[0], count));
    return time / count * micro;
  };
}

auto launches_with_arguments(unsigned count) {
  return [=](Subject& subject, std::size_t) {
    const Pattern pattern;
    const HostMemory host = pattern.make(subject, Host::pageable, 1);
    const auto buffer = create_classic(subject, 1);
    buffer->write(host);
    std::uint32_t turns = 0;
    const double time = median_seconds([&] {
      buffer->advance_in_turns(turns, count);
      turns += count;
    });
    buffer->read(host);
    Word expected = pattern[0];
    for (unsigned turn = 0; turn < turns; ++turn)
      expected = advanced(expected, rounds_in_turn(turn));
    expect(host.span()[0] == expected);
    return time / count * micro;
  };
}

enum class Direction { write, read };

double transfer_seconds(Subject& subject, Direction direction, Host kind, std::size_t count) {
  const Pattern pattern;
  const HostMemory host = pattern.make(subject, kind, count);
  const auto buffer = create_classic(subject, count);
  buffer->write(host);
  // A kernel's use puts the buffer on the device, whatever the driver's policy.
  buffer->advance(Queue::plain, std::min(count, group_size), 0);
  const double time = median_seconds(
      [&] { direction == Direction::write ? buffer->write(host) : buffer->read(host); });
  pattern.check(*buffer, host);
  return time;
}

auto latency(Direction direction, std::size_t bytes) {
  return [=](Subject& subject, std::size_t) {
    return transfer_seconds(subject, direction, Host::pageable, bytes / sizeof(Word)) * micro;
  };
}

auto bandwidth(Direction direction, Host kind) {
  return [=](Subject& subject, std::size_t count) {
    return gigabytes_per_second(count, transfer_seconds(subject, direction, kind, count));
  };
}

double device_copy(Subject& subject, std::size_t count) {
  const Pattern pattern;
  const HostMemory host = pattern.make(subject, Host::pageable, count);
  const auto source = create_classic(subject, count);
  const auto destination = create_classic(subject, count);
  source->write(host);
  const double time = median_seconds([&] { destination->copy_from(*source); });
  pattern.check(*destination, host);
  return gigabytes_per_second(count, time);
}

auto fill(std::size_t pattern_words) {
  return [=](Subject& subject, std::size_t count) {
    const HostMemory pattern = Pattern().make(subject, Host::pageable, pattern_words);
    const auto buffer = create_classic(subject, count);
    const double time = warm_median_seconds([&] { buffer->fill(pattern.span()); });
    const HostMemory host = allocate(subject, Host::pageable, count);
    buffer->read(host);
    for (std::size_t i = 0; i < count; ++i) {
      expect(host.span()[i] == pattern.span()[i & (pattern_words - 1)]);
    }
    return gigabytes_per_second(count, time);
  };
}

/// The complex array has `count` words. Each way moves half of them.
double thin_rows(Subject& subject, std::size_t count) {
  const Pattern pattern;
  const HostMemory host = pattern.make(subject, Host::pageable, count);
  const auto pairs = create_classic(subject, count);
  const auto halves = create_classic(subject, count / 2);
  pairs->write(host);
  const double time = warm_median_seconds([&] { halves->gather_and_scatter(*pairs, *pairs); });
  const auto target = create_classic(subject, count);
  target->fill(std::array{Word{}});
  halves->gather_and_scatter(*pairs, *target);
  target->read(host);
  for (std::size_t i = 0; i < count; ++i) expect(host.span()[i] == (i % 2 ? 0 : pattern[i]));
  halves->read({host.words, count / 2});
  for (std::size_t i = 0; i < count / 2; ++i) expect(host.span()[i] == pattern[2 * i]);
  return gigabytes_per_second(count, time);
}

auto crowded(Crowd kind) {
  return [=](Subject& subject, std::size_t count) {
    // The host's speed drifts, so each side is timed more than once, and few come first and last.
    const auto among = [&](unsigned others, unsigned times) {
      const std::shared_ptr<void> crowd = subject.gather(kind, others);
      std::vector<double> each(times);
      std::ranges::generate(each, [&] { return launches_with_arguments(5001)(subject, count); });
      return std::ranges::min(each);
    };
    const double first = among(100, 1);
    const double many = among(100'000, 2);
    return many / std::min(first, among(100, 1));
  };
}

double allocation(Subject& subject, std::size_t) {
  constexpr std::size_t count = 64 * words_per_mebibyte;
  const double time = median_seconds([&] {
    const auto buffer = create_classic(subject, count);
    buffer->advance(Queue::plain, group_size, 1);
    subject.finish(Queue::plain);
  });
  const Pattern pattern;
  const HostMemory host = pattern.make(subject, Host::pageable, count);
  const auto buffer = create_classic(subject, count);
  buffer->write(host);
  buffer->advance(Queue::plain, group_size, 1);
  pattern.check(*buffer, host, group_size);
  return micro * time;
}

double copy_in(Subject& subject, std::size_t count) {
  const Pattern pattern;
  const HostMemory host = pattern.make(subject, Host::pageable, count);
  const auto create_and_use = [&] {
    auto buffer = subject.create(count, AllocMode::copy_in, &host);
    buffer->advance(Queue::plain, group_size, 1);
    subject.finish(Queue::plain);
    return buffer;
  };
  const double rate = gigabytes_per_second(count, median_seconds(create_and_use));
  pattern.check(*create_and_use(), host, group_size);
  return rate;
}

/// The host touches one word in each mebibyte, so that the figure is the driver's time alone.
auto map_cycle(AllocMode mode) {
  return [=](Subject& subject, std::size_t count) {
    const bool own_memory = mode == AllocMode::use_host_ptr;
    const HostMemory host = Pattern().make(subject, Host::pageable, own_memory ? count : 1);
    const auto buffer = subject.create(count, mode, own_memory ? &host : nullptr);
    Word cycle = 0;
    return milli * median_seconds([&] {
             ++cycle;
             Word* words = buffer->map(Access::overwrite);
             for (std::size_t i = 0; i < count; i += words_per_mebibyte) words[i] = cycle + i;
             buffer->unmap();
             buffer->advance(Queue::plain, count, 1);
             words = buffer->map(Access::read);
             for (std::size_t i = 0; i < count; i += words_per_mebibyte) {
               expect(words[i] == next_word(cycle + i));
             }
             buffer->unmap();
             subject.finish(Queue::plain);
           });
  };
}

auto build(bool cached) {
  return [=](Subject& subject, std::size_t) {
    Word constant = std::random_device()();
    return milli * median_seconds([&] {
             if (!cached) ++constant;
             expect(subject.build_and_run(constant) == constant);
           });
  };
}

double cpu_while_waiting(Subject& subject, std::size_t) {
  LongKernel kernel(subject, 0.1);
  std::clock_t used = 0;
  double waited = 0;
  kernel.check([&] {
    used = std::clock();
    waited = seconds([&] { kernel.run(); });
    used = std::clock() - used;
  });
  return 100.0 * static_cast<double>(used) / CLOCKS_PER_SEC / waited;
}

auto overlap(Queue for_kernel, Queue for_transfer, Host kind) {
  return [=](Subject& subject, std::size_t count) {
    subject.finish(for_kernel);
    const Pattern pattern;
    const HostMemory host = pattern.make(subject, kind, count);
    const auto buffer = create_classic(subject, count);
    buffer->advance(Queue::plain, group_size, 0);
    const double transfer_alone = median_seconds([&] { buffer->write(host); });
    LongKernel kernel(subject, transfer_alone);
    const double kernel_alone = median_seconds([&] { kernel.run(); });

    const auto both = [&] {
      kernel.start(for_kernel);
      buffer->start_write(for_transfer, host);
      subject.finish(for_transfer);
      subject.finish(for_kernel);
    };
    const double together = median_seconds(both);
    const Pattern fresh;
    for (std::size_t i = 0; i < count; ++i) host.span()[i] = fresh[i];
    kernel.check(both);
    fresh.check(*buffer, host);
    return together / (transfer_alone + kernel_alone);
  };
}

}  // namespace

std::vector<Row> all_rows() {
  using enum Direction;
  std::vector<Row> rows{
      {"launch", "us", "empty launch, 5,000 in a row", launches(Launches::plain, 5000)},
      {"launch-event", "us", "a launch with an event", launches(Launches::with_events, 5000)},
      {"launch-event-kept", "us", "the same, keeping every event to the end",
       launches(Launches::keeping_events, 5000)},
      {"launch-profiled", "us", "the same, profiled", launches(Launches::profiled, 5000)},
      {"launch-profiled-kept", "us", "the same, keeping every event and reading its times",
       launches(Launches::keeping_profiles, 5000)},
      {"launch-replayed", "us", "empty launches, from a graph of 100",
       launches(Launches::replayed, 5000)},
      {"launch-arguments", "us", "a tiny kernel on a buffer, with a new argument each time",
       launches_with_arguments(5001)},
      {"launch-finish", "us", "launch and finish", launches(Launches::plain, 1)},
      {"launch-finish-replayed", "us", "the same, from a graph of one",
       launches(Launches::replayed, 1)},
      {"launch-finish-arguments", "us", "launch with a new argument, and finish",
       launches_with_arguments(1)},
      {"allocate", "us", "create 64 MiB, launch on it, finish, release", allocation},
      {"write-pageable", "GB/s", "write from pageable memory", bandwidth(write, Host::pageable)},
      {"read-pageable", "GB/s", "read to pageable memory", bandwidth(read, Host::pageable)},
      {"write-pinned", "GB/s", "write from pinned memory", bandwidth(write, Host::pinned)},
      {"read-pinned", "GB/s", "read to pinned memory", bandwidth(read, Host::pinned)},
      {"copy-device", "GB/s", "copy between two buffers", device_copy},
      {"copy-rows", "GB/s", "copy the real parts of a complex array, and back", thin_rows},
      {"fill-word", "GB/s", "fill with a 4-byte pattern", fill(1)},
      {"fill-quad", "GB/s", "fill with a 16-byte pattern", fill(4)},
      {"fill-wide", "GB/s", "fill with a 64-byte pattern", fill(16)},
      {"copy-in", "GB/s", "create with COPY_HOST_PTR, use, release", copy_in},
      {"map-classic", "ms", "map to write, kernel, map to read", map_cycle(AllocMode::classic)},
      {"map-use", "ms", "the same, with USE_HOST_PTR", map_cycle(AllocMode::use_host_ptr)},
      {"map-alloc", "ms", "the same, with ALLOC_HOST_PTR", map_cycle(AllocMode::alloc_host_ptr)},
      {"build-new", "ms", "build four small kernels and launch one", build(false)},
      {"build-cached", "ms", "the same, built before", build(true)},
      {"wait-cpu", "%", "CPU used while waiting for a long kernel", cpu_while_waiting},
      {"overlap-queues", "x", "a kernel and a pinned write on two queues, over their sum",
       overlap(Queue::plain, Queue::second, Host::pinned)},
      {"overlap-out-of-order", "x", "the same, on one out-of-order queue",
       overlap(Queue::out_of_order, Queue::out_of_order, Host::pinned)},
      {"overlap-pageable", "x", "the same, with a pageable write on two queues",
       overlap(Queue::plain, Queue::second, Host::pageable)},
      {"scale-buffers", "x", "a launch among 100,000 live buffers, over one among 100",
       crowded(Crowd::buffers)},
      {"scale-events", "x", "the same, among live events", crowded(Crowd::events)},
      {"scale-parked", "x", "the same, among commands behind a user event",
       crowded(Crowd::parked_commands)},
  };
  for (const auto& [direction, verb] : {std::pair{write, "write"}, std::pair{read, "read"}}) {
    for (unsigned power = 2; power <= 26; power += 2) {
      const std::string size =
          std::to_string(1 << power % 10) + std::array{"B", "KiB", "MiB"}[power / 10];
      rows.push_back({std::string(verb) + "-" + size, "us",
                      std::string("blocking ") + verb + " of pageable memory",
                      latency(direction, std::size_t{1} << power)});
    }
  }
  return rows;
}

}  // namespace bench
