#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "abi/target.h"

/// What a stand-in does, in neither vendor's terms. Each library wraps these in its entry points.
/// Any thread may call them.
namespace clutch::standin {

/// CUDA and HIP agree on these numbers.
enum Result : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  device_unavailable = 46,
  no_device = 100,
  invalid_ptx = 218,
  not_found = 500,
  not_ready = 600,
  launch_out_of_resources = 701,
  peer_access_already_enabled = 704,
  context_is_destroyed = 709,
  already_registered = 712,
  launch_failed = 719,
};

/// The GPU and the driver that a library stands in for.
struct Model {
  TargetFamily family;
  const char* processor;
  int version;
  /// Whether a thread starts on device 0, and contexts are made unasked.
  bool implicit_contexts;
  /// Whether pinning the same memory twice is refused, or silently goes wrong.
  bool refuses_second_pin;
  /// Local memory for a group, by default and at most.
  std::uint32_t default_local_memory;
  std::uint32_t max_local_memory;
  std::array<std::uint32_t, 3> max_block;
  std::array<std::uint32_t, 3> max_grid;
  std::uint64_t max_launch_items;
  /// The range of streams' priorities. A lower number is more urgent, and a plain stream has 0.
  int least_priority = 0;
  int greatest_priority = -5;
  int devices = 2;
  /// Whether the host may touch managed memory while kernels run. Without that, there is no
  /// prefetch or advice either.
  bool manages_concurrently = true;
  /// Whether device addresses lie in the host's address space, as pages that nobody can touch. If
  /// not, they lie beyond it.
  bool reserves_addresses = false;
  /// Whether a device finds registered memory at the host's own address.
  bool registers_in_place = true;
  /// The most that can be pinned or registered at once.
  int pinned_mib = INT32_MAX;
};

/// Each library defines it.
extern const Model model;

constexpr std::uint32_t max_group_size = 1024;
constexpr std::uint64_t max_pitch = INT32_MAX;
constexpr std::uint64_t memory_size = std::uint64_t{4} << 30;

const char* name_of(int result);
int reported_version();

/// Reports a broken rule that only the library's own layer can see.
Result reject(const std::string& rule);

Result initialize();
Result count_devices(int* count);
/// Checks a device's number, for a query that needs no context.
Result query_device(int device);
Result retain_context(int device);
/// The last release and a reset destroy all that the context holds. A reset leaves it retained.
Result release_context(int device);
Result reset_context(int device);
Result query_context(int device, unsigned long long* id);
bool is_taken_by_others();
Result get_stack_limit(std::size_t* size);
Result set_stack_limit(std::size_t size);
Result get_current(int* device);
Result set_current(int device);
Result enable_peer(int peer);
Result disable_peer(int peer);

using Address = std::uint64_t;

Result allocate(Address* address, std::size_t size);
Result free(Address address);
Result free_in_order(Address address, void* stream);
std::uint64_t free_memory_of(int device);
Result query_memory(std::size_t* available, std::size_t* total);
Result allocate_pinned(void** memory, std::size_t size, unsigned flags);
Result free_pinned(void* memory);
Result pin(void* memory, std::size_t size, unsigned flags);
Result unpin(void* memory);
Result allocate_managed(Address* address, std::size_t size, unsigned flags);
/// A device of -1 is the host. The advice is numbered alike by both vendors.
Result prefetch(void* stream, Address address, std::size_t size, int device);
Result advise(Address address, std::size_t size, int advice, int device);
/// Whether the host may touch managed memory while kernels run.
bool manages_concurrently();

/// An allocation or a registration. Its size is 0 for memory that the driver does not know.
struct Extent {
  Address start = 0;
  std::size_t size = 0;
  bool on_host = false;
  bool managed = false;
  int device = 0;
  /// What a device must add to an address within it.
  Address device_offset = 0;
};
Result query_pointer(Extent* extent, Address address);

Result query_priorities(int* least, int* greatest);
Result create_stream(void** stream, unsigned flags, int priority = 0);
Result destroy_stream(void* stream);
Result query_stream(int* device, void* stream);
Result poll_stream(void* stream);
Result synchronize_stream(void* stream);
Result create_event(void** event, unsigned flags);
Result destroy_event(void* event);
Result record(void* event, void* stream);
Result wait(void* stream, void* event);
Result signal(void* stream, Address word, std::uint32_t value);
Result query_event(void* event);
Result synchronize(void* event);
Result synchronize_device();
/// A call that `polls` the device too is counted as "polling_elapsed".
Result elapsed(float* milliseconds, void* from, void* to, bool polls = false);

/// One end of a copy.
struct Place {
  static constexpr int host = -1;
  static constexpr int current_device = -2;

  /// A device's number, or one of the above.
  int owner;
  Address address;
  std::size_t pitch = 0;
};
inline Place on_host(const void* memory) {
  return {Place::host, reinterpret_cast<Address>(memory)};
}
inline Place on_device(Address address) { return {Place::current_device, address}; }

Result copy(void* stream, Place to, Place from, std::size_t size);
Result copy_rows(void* stream, Place to, Place from, std::size_t width, std::size_t rows);
Result set(void* stream, Address to, std::uint32_t value, std::size_t element, std::size_t count);

Result load(void** module, std::string_view image, std::string* errors,
            std::uint32_t max_registers = 0);
/// Compiles an image that enters no context.
Result load_library(std::string_view image);
Result unload_library();
Result unload(void* module);
Result find_function(void** function, void* module, const char* symbol);
/// The attributes are numbered alike by both vendors.
Result query_function(int* value, int attribute, void* function);
Result allow_local_memory(void* function, int dynamic_size);

struct Launch {
  void* function;
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t dynamic_local_size;
  /// The vendors' list of keys and values, and the key that ends it.
  void** extra;
  std::uintptr_t end_key;
  /// Whether it may start before the stream's last kernel has ended.
  bool is_early = false;
};
Result launch(void* stream, const Launch& launch);

/// A graph may only be a chain of launches.
Result create_graph(void** graph);
Result destroy_graph(void* graph);
Result add_node(void** node, void* graph, std::span<void* const> predecessors,
                const Launch& launch);
Result instantiate(void** executable, void* graph, unsigned long long flags);
Result update_node(void* executable, void* node, const Launch& launch);
Result launch_graph(void* executable, void* stream);

}  // namespace clutch::standin
