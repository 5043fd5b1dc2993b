#include "program/local_size.h"

#include <algorithm>
#include <array>

#include "base/align.h"

namespace clutch {
namespace {

/// A GPU starts this many in about the time of a launch.
constexpr std::uint64_t few_groups = 8192;

std::uint64_t items_in(const Sizes& sizes) { return sizes[0] * sizes[1] * sizes[2]; }

std::uint64_t best_group_size(const Sizes& global_size, const GroupNeeds& needs,
                              const DeviceProperties& device) {
  std::uint64_t size = usual_group_size;
  if (needs.local_memory > 0) {
    // Where local memory lets few groups share a unit, each must be larger to fill it.
    const std::uint64_t groups =
        std::max<std::uint64_t>(device.local_memory_size / needs.local_memory, 1);
    size = std::max(size, align_up(device.max_items_per_unit / groups, device.simd_width));
  }
  size = std::min<std::uint64_t>(size, needs.max_size);
  // A small range is better spread over every unit than packed into a few.
  const std::uint64_t items = items_in(global_size);
  while (size >= 2 * std::uint64_t{device.simd_width} && items < size * device.compute_units) {
    size /= 2;
  }
  return size;
}

/// A search can take a thousand divisions, and applications launch the same few ranges many times.
std::uint64_t search_for_divisor(std::uint64_t number, std::uint64_t start, std::uint64_t step) {
  struct Search {
    Sizes question;
    std::uint64_t divisor;
  };
  thread_local std::array<Search, 31> recent{};
  const Sizes question{number, start, step};
  Search& search = recent[(number + start) % recent.size()];
  if (search.question != question) {
    search = {question, start};
    while (number % search.divisor != 0) search.divisor -= step;
  }
  return search.divisor;
}

/// The largest divisor up to `limit`, and a multiple of `step` where one can be.
std::uint64_t largest_divisor(std::uint64_t number, std::uint64_t limit, std::uint64_t step) {
  if (number <= limit) return number;
  if (number % limit == 0 && limit % step == 0) return limit;
  if (limit < step || number % step != 0) step = 1;
  return search_for_divisor(number, align_down(limit, step), step);
}

/// The first dimension takes all that it can, because neighbours in it share memory transactions.
Sizes dividing_size(const Sizes& global_size, std::uint64_t room, const DeviceProperties& device) {
  Sizes local{1, 1, 1};
  for (std::size_t d = 0; d < 3 && room > 1; ++d) {
    local[d] =
        largest_divisor(global_size[d], std::min<std::uint64_t>(room, device.max_local_size[d]),
                        d == 0 ? device.simd_width : 1);
    room /= local[d];
  }
  return local;
}

Sizes filling_size(const Sizes& global_size, std::uint64_t room, const DeviceProperties& device) {
  Sizes local{};
  for (std::size_t d = 0; d < 3; ++d) {
    local[d] = std::min({global_size[d], room, std::uint64_t{device.max_local_size[d]}});
    room /= local[d];
  }
  return local;
}

}  // namespace

Sizes choose_local_size(const Sizes& global_size, const GroupNeeds& needs,
                        const DeviceProperties& device) {
  const std::uint64_t best = best_group_size(global_size, needs, device);
  auto is_enough = [&](const Sizes& local) {
    return items_in(local) >= std::min<std::uint64_t>(device.simd_width, best) ||
           local == global_size;
  };
  if (const Sizes local = dividing_size(global_size, best, device); is_enough(local)) return local;
  const Sizes larger = dividing_size(global_size, needs.max_size, device);
  // Partial groups cost the kernel a second compilation, which few small groups do not repay.
  const bool are_few = items_in(global_size) / items_in(larger) <= few_groups;
  const bool must_divide = needs.uniform && (needs.sees_groups || are_few);
  return is_enough(larger) || must_divide ? larger : filling_size(global_size, best, device);
}

}  // namespace clutch
