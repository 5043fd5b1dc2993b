#include "support/model.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

namespace clutch::test {
namespace {

constexpr std::size_t root_count = 8;
constexpr std::size_t sub_buffer_alignment = 128;
/// Large enough to be staged on several threads.
constexpr std::size_t large_size = 1'200'000;

constexpr const char* mix_source = R"(
  kernel void mix_in(global uchar* to, global const uchar* from, uchar salt) {
    const size_t i = get_global_id(0);
    to[i] = to[i] * 3 + from[i] + salt;
  })";

bool in_order(cl_command_queue queue) {
  return (info<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) &
          CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

}  // namespace

Model::Model(const Fixture& fixture, std::uint64_t seed)
    : fixture_(fixture), random_(seed), kernel_(fixture.build_kernel(mix_source)) {
  for (cl_device_id device : fixture.devices) {
    for (const cl_command_queue_properties properties :
         {0, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
      queues_.push_back(fixture.make_queue(properties, device));
    }
  }
  while (roots_.size() < root_count) roots_.push_back(make_root());
}

Model::~Model() {
  for (const Event& gate : gates_) clSetUserEventStatus(gate, CL_COMPLETE);
  for (const Queue& queue : queues_) clFinish(queue);
}

void Model::step() {
  static constexpr std::array actions{
      &Model::read,          &Model::read,          &Model::write,       &Model::write,
      &Model::relay,         &Model::copy,          &Model::rectangle,   &Model::rectangle,
      &Model::launch,        &Model::launch,        &Model::launch,      &Model::open_map,
      &Model::open_map,      &Model::fill_pattern,  &Model::synchronise, &Model::migrate,
      &Model::copy_pointers, &Model::copy_pointers, &Model::hint};
  (this->*actions[below(actions.size())])();
  if (one_in(100)) replace_buffer();
  if (loans_.size() > 64) settle_loans(16);
}

void Model::check_all() {
  for (Root& root : roots_) close_maps(root, {0, root.mirror.size()}, true);
  settle_loans(0);
  open_gates();
  for (const Queue& queue : queues_) ok(clFinish(queue));
  for (const Root& root : roots_) {
    compare(fixture_.read<std::uint8_t>(root.views[0].buffer).data(), root.mirror);
  }
}

Buffer Model::make_ordinary_buffer(const Bytes& contents) {
  const cl_mem_flags mode = allocation_modes[below(allocation_modes.size())];
  const std::size_t skew = below(16);
  auto memory = std::make_unique<Bytes>(skew + contents.size());
  std::ranges::copy(contents, memory->data() + skew);
  Buffer buffer = buffer_holding(fixture_, mode, memory->data() + skew, contents.size());
  ok(clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void* bytes) { delete static_cast<Bytes*>(bytes); }, memory.release()));
  return buffer;
}

Model::Root Model::make_root() {
  Root root;
  const std::size_t size = 1024 + below(16'000) + (one_in(8) ? large_size : 0);
  root.mirror = random_bytes(size, random_());
  root.views.push_back(
      {below(5) < 2 ? make_buffer_over_pointer(root) : make_ordinary_buffer(root.mirror),
       {0, size}});
  for (int count = 0; count < 3; ++count) {
    const std::size_t origin = below(size / sub_buffer_alignment) * sub_buffer_alignment;
    const Span span{origin, 1 + below(size - origin)};
    root.views.push_back({sub_buffer(root.views[0].buffer, span.begin, span.size), span});
  }
  return root;
}

Model::Region Model::whole_view(bool writes) {
  Root& root = roots_[below(roots_.size())];
  const View& view = root.views[below(root.views.size())];
  return {&root, view.buffer, 0, view.span, writes};
}

Model::Region Model::part_of_view(bool writes, std::size_t unit, std::size_t limit) {
  Region region = whole_view(writes);
  while (region.span.size < unit) region = whole_view(writes);
  const std::size_t units = region.span.size / unit;
  const std::size_t first = one_in(4) ? 0 : below(units);
  region.offset = first * unit;
  region.span = {region.span.begin + region.offset,
                 std::min(limit, (one_in(4) ? units - first : 1 + below(units - first)) * unit)};
  return region;
}

/// Pageable, or pinned as applications get it: by mapping a buffer, or from USM.
std::shared_ptr<std::uint8_t> Model::host_memory(const Bytes& contents) {
  if (one_in(8)) {
    Pointer pinned = allocate(fixture_, Memory::host, contents.size());
    std::ranges::copy(contents, pinned.get());
    return pinned;
  }
  if (one_in(3)) {
    const auto owner =
        std::make_shared<Buffer>(fixture_.make_buffer(contents.size(), CL_MEM_ALLOC_HOST_PTR));
    std::uint8_t* pinned = map(fixture_.queue, *owner, CL_MAP_WRITE, 0, contents.size());
    std::ranges::copy(contents, pinned);
    return {owner, pinned};
  }
  const auto owner = std::make_shared<Bytes>(contents);
  return {owner, owner->data()};
}

/// Enqueues on any queue, after the commands that it conflicts with, and perhaps behind a gate.
/// The mirror must be changed only after this, since it may close maps.
std::shared_ptr<Event> Model::submit(const std::vector<Region>& regions, const Enqueue& enqueue,
                                     bool blocking, const std::shared_ptr<Event>& after) {
  for (const Region& region : regions) close_maps(*region.root, region.span, region.writes);
  cl_command_queue queue = queue_for(regions);
  const bool ordered = in_order(queue);
  std::vector<cl_event> wait_list;
  if (after) wait_list.push_back(*after);
  for (const Region& region : regions) {
    std::vector<Use>& uses = region.root->uses;
    if (uses.size() > 24) {
      for (const Use& use : uses) wait(use.event);
      uses.clear();
    }
    for (const Use& use : uses) {
      const bool conflicts = use.span.overlaps(region.span) && (use.writes || region.writes);
      if (conflicts && !(ordered && use.queue == queue)) wait_list.push_back(*use.event);
    }
  }
  if (blocking) {
    open_gates();
  } else if (one_in(12)) {
    wait_list.push_back(gates_.emplace_back(create(clCreateUserEvent, fixture_.context)));
  }

  auto event = std::make_shared<Event>();
  ok(enqueue(queue, wait_list.size(), wait_list.empty() ? nullptr : wait_list.data(),
             event->out()));
  for (const Region& region : regions) {
    region.root->uses.push_back({region.span, region.writes, queue, event});
  }
  return event;
}

void Model::open_gates() {
  std::ranges::shuffle(gates_, random_);
  for (; !gates_.empty(); gates_.pop_back()) ok(clSetUserEventStatus(gates_.back(), CL_COMPLETE));
}

void Model::wait(const std::shared_ptr<Event>& event) {
  open_gates();
  ok(clWaitForEvents(1, event->address()));
}

void Model::close_maps(Root& root, Span span, bool writes) {
  for (std::size_t index = root.maps.size(); index-- > 0;) {
    if (index >= root.maps.size()) continue;
    const OpenMap& open = root.maps[index];
    if (open.span.overlaps(span) && (writes || open.flags != CL_MAP_READ)) close_map(root, index);
  }
}

void Model::close_map(Root& root, std::size_t index) {
  const OpenMap open = std::exchange(root.maps[index], root.maps.back());
  root.maps.pop_back();
  wait(open.event);
  const Region region{&root, open.buffer, 0, open.span, open.flags != CL_MAP_READ};
  if (open.flags != CL_MAP_WRITE_INVALIDATE_REGION) {
    compare(open.pointer, {region.mirror(), open.span.size});
  }
  if (region.writes) {
    const std::size_t size = open.flags == CL_MAP_WRITE ? below(open.span.size) : open.span.size;
    const Bytes bytes = random_bytes(size, random_());
    std::ranges::copy(bytes, open.pointer);
    std::ranges::copy(bytes, region.mirror());
  }
  submit({region}, [&](auto queue, auto... events) {
    return clEnqueueUnmapMemObject(queue, open.buffer, open.pointer, events...);
  });
}

void Model::settle_loans(std::size_t keep) {
  for (; loans_.size() > keep; loans_.pop_front()) {
    wait(loans_.front().event);
    compare(loans_.front().memory.get(), loans_.front().expected);
  }
}

void Model::compare(const std::uint8_t* got, std::span<const std::uint8_t> expected) {
  bytes_compared_ += expected.size();
  if (std::memcmp(got, expected.data(), expected.size()) == 0) return;
  const auto wrong = std::mismatch(expected.begin(), expected.end(), got).first - expected.begin();
  throw std::runtime_error("byte " + std::to_string(wrong) + " of " +
                           std::to_string(expected.size()) + " differs from the model's");
}

void Model::read() {
  const Region from = part_of_view(false);
  const bool blocking = one_in(6);
  const auto memory = host_memory(Bytes(from.span.size));
  const auto enqueue = [&](auto queue, auto... events) {
    return clEnqueueReadBuffer(queue, from.buffer, blocking, from.offset, from.span.size,
                               memory.get(), events...);
  };
  const auto event = submit({from}, enqueue, blocking);
  const Bytes expected(from.mirror(), from.mirror() + from.span.size);
  if (blocking) return compare(memory.get(), expected);
  loans_.push_back({memory, expected, event});
}

void Model::write() {
  const Region to = part_of_view(true);
  const bool blocking = one_in(6);
  const Bytes bytes = random_bytes(to.span.size, random_());
  const auto memory = host_memory(bytes);
  const auto enqueue = [&](auto queue, auto... events) {
    return clEnqueueWriteBuffer(queue, to.buffer, blocking, to.offset, to.span.size, memory.get(),
                                events...);
  };
  const auto event = submit({to}, enqueue, blocking);
  std::ranges::copy(bytes, to.mirror());
  if (!blocking) loans_.push_back({memory, bytes, event});
}

/// Writes what the newest unfinished read or write will have left in host memory.
void Model::relay() {
  if (loans_.empty()) return read();
  const Loan loan = loans_.back();
  const Region to = part_of_view(true, 1, loan.expected.size());
  const auto enqueue = [&](auto queue, auto... events) {
    return clEnqueueWriteBuffer(queue, to.buffer, CL_FALSE, to.offset, to.span.size,
                                loan.memory.get(), events...);
  };
  loans_.push_back({loan.memory, loan.expected, submit({to}, enqueue, false, loan.event)});
  std::copy_n(loan.expected.begin(), to.span.size, to.mirror());
}

void Model::copy() {
  Region from = part_of_view(false);
  const Region to = part_of_view(true, 1, from.span.size);
  from.span.size = to.span.size;
  if (from.root == to.root && from.span.overlaps(to.span)) return copy();
  submit({from, to}, [&](auto queue, auto... events) {
    return clEnqueueCopyBuffer(queue, from.buffer, to.buffer, from.offset, to.offset, to.span.size,
                               events...);
  });
  std::copy_n(from.mirror(), to.span.size, to.mirror());
}

/// Reads, writes or copies a box that has the same pitches at both ends.
void Model::rectangle() {
  Region from = part_of_view(false);
  const Region to = part_of_view(true, 1, from.span.size);
  const std::size_t size = from.span.size = to.span.size;
  if (from.root == to.root && from.span.overlaps(to.span)) return rectangle();

  const std::size_t slices = 1 + below(std::min<std::size_t>(size, 3));
  const std::size_t row_pitch = 1 + below(std::min<std::size_t>(size / slices, 2000));
  const std::size_t slice_pitch = size / slices / row_pitch * row_pitch;
  const std::array region{1 + below(row_pitch), 1 + below(slice_pitch / row_pitch), slices};
  const auto copy_box = [&](std::uint8_t* destination, const std::uint8_t* source) {
    for (std::size_t row = 0; row < region[1] * slices; ++row) {
      const std::size_t at = row / region[1] * slice_pitch + row % region[1] * row_pitch;
      std::memcpy(destination + at, source + at, region[0]);
    }
  };
  const std::array<std::size_t, 3> zero{};
  const std::array<std::size_t, 3> from_origin{from.offset, 0, 0};
  const std::array<std::size_t, 3> to_origin{to.offset, 0, 0};
  Loan loan{.expected = random_bytes(size, random_())};
  loan.memory = host_memory(loan.expected);

  if (one_in(3)) {
    loan.event = submit({from}, [&](auto queue, auto... events) {
      return clEnqueueReadBufferRect(queue, from.buffer, CL_FALSE, from_origin.data(), zero.data(),
                                     region.data(), row_pitch, slice_pitch, row_pitch, slice_pitch,
                                     loan.memory.get(), events...);
    });
    copy_box(loan.expected.data(), from.mirror());
  } else if (one_in(2)) {
    loan.event = submit({to}, [&](auto queue, auto... events) {
      return clEnqueueWriteBufferRect(queue, to.buffer, CL_FALSE, to_origin.data(), zero.data(),
                                      region.data(), row_pitch, slice_pitch, row_pitch, slice_pitch,
                                      loan.memory.get(), events...);
    });
    copy_box(to.mirror(), loan.expected.data());
  } else {
    loan.event = submit({from, to}, [&](auto queue, auto... events) {
      return clEnqueueCopyBufferRect(queue, from.buffer, to.buffer, from_origin.data(),
                                     to_origin.data(), region.data(), row_pitch, slice_pitch,
                                     row_pitch, slice_pitch, events...);
    });
    copy_box(to.mirror(), from.mirror());
  }
  loans_.push_back(std::move(loan));
}

void Model::fill_pattern() {
  const Bytes pattern = random_bytes(std::size_t{1} << below(8), random_());
  Region to = part_of_view(true, pattern.size());
  to.in_place = true;
  const bool by_pointer = to.pointer() && one_in(2);
  submit({to}, [&](auto queue, auto... events) {
    if (by_pointer) {
      return clEnqueueSVMMemFill(queue, to.pointer(), pattern.data(), pattern.size(), to.span.size,
                                 events...);
    }
    return clEnqueueFillBuffer(queue, to.buffer, pattern.data(), pattern.size(), to.offset,
                               to.span.size, events...);
  });
  for (std::size_t at = 0; at < to.span.size; at += pattern.size()) {
    std::memcpy(to.mirror() + at, pattern.data(), pattern.size());
  }
}

void Model::launch() {
  // A pointer can stand anywhere in its allocation.
  const auto argument = [&](bool writes) {
    Region region = part_of_view(writes);
    if (region.pointer() && one_in(2)) {
      region.buffer = nullptr;
    } else {
      region = whole_view(writes);
    }
    region.in_place = true;
    return region;
  };
  const Region from = argument(false);
  const Region to = argument(true);
  if (from.root == to.root && from.span.overlaps(to.span)) return launch();
  const std::size_t size = std::min(from.span.size, to.span.size);
  const auto salt = static_cast<cl_uchar>(random_());
  submit({from, to}, [&](auto queue, auto... events) {
    set_arguments(kernel_, to.buffer, from.buffer, salt);
    if (!to.buffer) set_argument(kernel_, 0, At{to.pointer()});
    if (!from.buffer) set_argument(kernel_, 1, At{from.pointer()});
    return clEnqueueNDRangeKernel(queue, kernel_, 1, nullptr, &size, nullptr, events...);
  });
  std::uint8_t* result = to.mirror();
  const std::uint8_t* source = from.mirror();
  for (std::size_t i = 0; i < size; ++i) result[i] = result[i] * 3 + source[i] + salt;
}

void Model::open_map() {
  constexpr std::array<cl_map_flags, 3> choices{CL_MAP_READ, CL_MAP_WRITE,
                                                CL_MAP_WRITE_INVALIDATE_REGION};
  const cl_map_flags flags = choices[below(choices.size())];
  const Region region = part_of_view(flags != CL_MAP_READ);
  const bool blocking = one_in(4);
  void* pointer = nullptr;
  const auto enqueue = [&](auto queue, auto... events) {
    cl_int code = CL_SUCCESS;
    pointer = clEnqueueMapBuffer(queue, region.buffer, blocking, flags, region.offset,
                                 region.span.size, events..., &code);
    return code;
  };
  const auto event = submit({region}, enqueue, blocking);
  region.root->maps.push_back(
      {region.buffer, region.span, flags, static_cast<std::uint8_t*>(pointer), event});
}

void Model::migrate() {
  const Region region = whole_view(false);
  const cl_mem_migration_flags flags = one_in(2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
  submit({region}, [&](auto queue, auto... events) {
    return clEnqueueMigrateMemObjects(queue, 1, &region.buffer, flags, events...);
  });
}

void Model::synchronise() {
  if (one_in(4)) {
    open_gates();
    return ok(clFinish(queues_[below(queues_.size())]));
  }
  submit({}, one_in(2) ? clEnqueueMarkerWithWaitList : clEnqueueBarrierWithWaitList);
}

/// The old buffer may still have commands in flight, but an allocation may not.
void Model::replace_buffer() {
  Root& root = roots_[below(roots_.size())];
  close_maps(root, {0, root.mirror.size()}, true);
  if (root.pointer) {
    for (const Use& use : root.uses) wait(use.event);
    root.views.clear();
  }
  root = make_root();
}

}  // namespace clutch::test
