#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "support/pointers.h"

namespace clutch::test {

/// Runs random commands over every device and several queues, and mirrors them in plain arrays.
/// Commands are ordered only where they conflict. A byte that differs throws.
class Model {
 public:
  Model(const Fixture& fixture, std::uint64_t seed);
  ~Model();

  void step();
  /// Ends all work, and compares every buffer with its array.
  void check_all();
  std::size_t bytes_compared() const { return bytes_compared_; }

 private:
  struct Span {
    std::size_t begin;
    std::size_t size;

    bool overlaps(Span other) const {
      return begin < other.begin + other.size && other.begin < begin + size;
    }
  };

  /// An unfinished command's use of a root buffer.
  struct Use {
    Span span;
    bool writes;
    cl_command_queue queue;
    std::shared_ptr<Event> event;
  };

  struct View {
    Buffer buffer;
    Span span;
  };

  struct OpenMap {
    cl_mem buffer;
    Span span;
    cl_map_flags flags;
    std::uint8_t* pointer;
    std::shared_ptr<Event> event;
  };

  struct Root {
    Bytes mirror;
    /// The SVM or USM allocation under the buffer, if any, and the devices that cannot reach it.
    Pointer pointer;
    std::vector<cl_device_id> out_of_reach;
    /// The buffer itself, and then its sub-buffers.
    std::vector<View> views;
    std::vector<Use> uses;
    std::vector<OpenMap> maps;
  };

  /// Part of a view.
  struct Region {
    Root* root;
    cl_mem buffer;
    std::size_t offset;
    Span span;
    bool writes;
    /// The queue's device must reach it, as for a kernel or a fill.
    bool in_place = false;

    std::uint8_t* mirror() const { return &root->mirror[span.begin]; }
    std::uint8_t* pointer() const {
      return root->pointer ? root->pointer.get() + span.begin : nullptr;
    }
  };

  /// Host memory that a command uses, and what it must hold afterwards.
  struct Loan {
    std::shared_ptr<std::uint8_t> memory;
    Bytes expected;
    std::shared_ptr<Event> event;
  };

  using Enqueue = std::function<cl_int(cl_command_queue, cl_uint, const cl_event*, cl_event*)>;

  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }

  Root make_root();
  Buffer make_ordinary_buffer(const Bytes& contents);
  Buffer make_buffer_over_pointer(Root& root);
  cl_command_queue queue_for(const std::vector<Region>& regions);
  Region whole_view(bool writes);
  Region part_of_view(bool writes, std::size_t unit = 1, std::size_t limit = SIZE_MAX);
  std::shared_ptr<std::uint8_t> host_memory(const Bytes& contents);

  std::shared_ptr<Event> submit(const std::vector<Region>& regions, const Enqueue& enqueue,
                                bool blocking = false, const std::shared_ptr<Event>& after = {});
  void open_gates();
  void wait(const std::shared_ptr<Event>& event);
  void close_maps(Root& root, Span span, bool writes);
  void close_map(Root& root, std::size_t index);
  void settle_loans(std::size_t keep);
  void compare(const std::uint8_t* got, std::span<const std::uint8_t> expected);

  void read();
  void write();
  void relay();
  void copy();
  void rectangle();
  void fill_pattern();
  void launch();
  void open_map();
  void migrate();
  void copy_pointers();
  void hint();
  void synchronise();
  void replace_buffer();

  const Fixture& fixture_;
  std::mt19937_64 random_;
  Kernel kernel_;
  std::vector<Queue> queues_;
  std::vector<Root> roots_;
  std::vector<Event> gates_;
  std::deque<Loan> loans_;
  std::size_t bytes_compared_ = 0;
};

}  // namespace clutch::test
