#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

/// What the benchmark times: an OpenCL platform, or the CUDA Driver API used in the best way that
/// we know. The rows are written once, over this interface, and call it from one thread.
namespace bench {

using Word = std::uint32_t;

/// What the `advance` kernel does to a word in each round.
constexpr Word next_word(Word word) { return word * 1664525 + 1013904223; }

/// The work-group size of `advance`.
constexpr std::size_t group_size = 256;

/// The launches in a recording.
constexpr unsigned replayed_launches = 100;

/// Thrown for work that has no counterpart on a subject.
class Unsupported : public std::exception {};

enum class Queue { plain, second, out_of_order, profiling };
enum class AllocMode { classic, use_host_ptr, copy_in, alloc_host_ptr };
enum class Launches { plain, with_events, keeping_events, profiled, keeping_profiles, replayed };
inline bool is_profiled(Launches style) {
  return style == Launches::profiled || style == Launches::keeping_profiles;
}
inline bool keeps_events(Launches style) {
  return style == Launches::keeping_events || style == Launches::keeping_profiles;
}
/// What a subject can hold many of.
enum class Crowd { buffers, events, parked_commands };
enum class Access { read, overwrite };

struct HostMemory {
  std::shared_ptr<Word[]> words;
  std::size_t count = 0;
  bool pinned = false;

  std::span<Word> span() const { return {words.get(), count}; }
  std::size_t bytes() const { return count * sizeof(Word); }
};

/// No turn has the mean, so a launch that keeps an old argument shows in the result.
constexpr std::uint32_t rounds_in_turn(unsigned turn) { return turn % 6; }

/// Calls that name no queue use the plain one.
class Buffer {
 public:
  virtual ~Buffer() = default;

  /// These two block.
  virtual void write(const HostMemory& source) = 0;
  virtual void read(const HostMemory& destination) = 0;
  virtual void start_write(Queue queue, const HostMemory& source) = 0;
  /// Starts a kernel that takes the first `count` words through `rounds` of next_word().
  virtual void advance(Queue queue, std::size_t count, std::uint32_t rounds) = 0;
  /// Launches that kernel on the first word for `count` turns, with rounds_in_turn(), and waits.
  virtual void advance_in_turns(unsigned first_turn, unsigned count) = 0;
  /// Takes the first word through one round in each of `count` launches, which are made as
  /// Subject::launch_empty() makes its own.
  virtual void advance_in_launches(Launches style, unsigned count) = 0;
  /// These three wait. They cover all of this buffer, and `pattern` is a power of two of words.
  virtual void copy_from(Buffer& source) = 0;
  virtual void fill(std::span<const Word> pattern) = 0;
  /// Takes every second word of `pairs`, which is twice as large, and then puts them in the same
  /// places of `target`.
  virtual void gather_and_scatter(Buffer& pairs, Buffer& target) = 0;
  /// Maps the whole buffer, blocking.
  virtual Word* map(Access access) = 0;
  virtual void unmap() = 0;
};

class Subject {
 public:
  virtual ~Subject() = default;

  virtual std::string platform() const = 0;
  virtual std::string device() const = 0;
  /// The cl_device_id, for rows that only OpenCL runs.
  virtual void* opencl_device() const { throw Unsupported(); }

  /// `host` holds `count` words in the modes that take a host pointer, and is null in the others.
  virtual std::unique_ptr<Buffer> create(std::size_t count, AllocMode mode,
                                         const HostMemory* host) = 0;
  virtual HostMemory allocate_pinned(std::size_t count) = 0;
  /// Launches an empty kernel `count` times, in whole recordings if replayed, and waits for the
  /// last.
  virtual void launch_empty(Launches style, unsigned count) = 0;
  /// Makes `count` things that live as long as the result.
  virtual std::shared_ptr<void> gather(Crowd /*kind*/, unsigned /*count*/) { throw Unsupported(); }
  virtual void finish(Queue queue) = 0;
  /// Builds four small kernels whose source holds `constant`, and runs one, which returns it.
  virtual Word build_and_run(Word constant) = 0;
};

/// Each program defines this. It takes a device of the first platform whose name holds `platform`.
std::unique_ptr<Subject> open_subject(const std::string& platform, unsigned device);

}  // namespace bench
