#include "program/local_size.h"

#include <random>
#include <tuple>
#include <vector>

#include "support/catch.h"

namespace clutch {
namespace {

constexpr std::uint64_t million = 1 << 20;
constexpr GroupNeeds uniform_kernel{.max_size = 256};
constexpr GroupNeeds partial_kernel{.max_size = 256, .takes_partial_groups = true};
constexpr GroupNeeds guarded_kernel{.max_size = 256, .guarded_axes = 3};

DeviceProperties gpu() {
  return {.target = {.family = TargetFamily::nvptx},
          .compute_units = 100,
          .simd_width = 32,
          .max_group_size = 1024,
          .max_items_per_unit = 2048,
          .max_local_size = {1024, 1024, 64},
          .max_grid = {0x7FFF'FFFF, 65535, 65535},
          .local_memory_size = 200'000};
}

Sizes chosen(const Sizes& global, const GroupNeeds& needs) {
  return choose_local_size(global, needs, gpu());
}

std::uint64_t items_in(const Sizes& sizes) { return sizes[0] * sizes[1] * sizes[2]; }

TEST_CASE("A large range gets whole warps, along its first dimension where it can") {
  const GroupNeeds needs = GENERATE(uniform_kernel, partial_kernel, guarded_kernel);
  CHECK(chosen({million, 1, 1}, needs) == Sizes{256, 1, 1});
  CHECK(chosen({16, million, 1}, needs) == Sizes{16, 16, 1});
  CHECK(chosen({1, 1, million}, needs) == Sizes{1, 1, 64});
}

TEST_CASE("A small range is spread over the compute units") {
  CHECK(chosen({8192, 1, 1}, uniform_kernel) == Sizes{64, 1, 1});
}

TEST_CASE("Groups grow with local memory and shrink with registers") {
  CHECK(chosen({million, 1, 1}, {1024, 100'000}) == Sizes{1024, 1, 1});
  CHECK(chosen({million, 1, 1}, {128, 0}) == Sizes{128, 1, 1});
}

TEST_CASE("A range with no good divisor is divided only if the kernel needs that") {
  CHECK(chosen({1'000'003, 1, 1}, uniform_kernel) == Sizes{1, 1, 1});
  CHECK(chosen({1'000'003, 1, 1}, partial_kernel) == Sizes{256, 1, 1});
  CHECK(chosen({257, 251, 61}, guarded_kernel) == Sizes{32, 8, 1});
  CHECK(chosen({257, 251, 61}, {.max_size = 1024}) == Sizes{257, 1, 1});
  // 32 times 53 times 2473.
  CHECK(chosen({4'194'208, 1, 1}, guarded_kernel) == Sizes{256, 1, 1});
  CHECK(chosen({4'194'208, 1, 1}, uniform_kernel) == Sizes{212, 1, 1});
  CHECK(chosen({4'194'208, 1, 1}, partial_kernel) == Sizes{212, 1, 1});
}

TEST_CASE("Every width gets a warp along the first axis, if the kernel allows any such groups") {
  const Sizes rest = GENERATE(Sizes{0, 1, 1}, Sizes{0, 1009, 1}, Sizes{0, 1024, 1},
                              Sizes{0, 251, 61}, Sizes{0, 3, 4099});
  std::vector<std::uint64_t> narrow;
  std::vector<std::uint64_t> wasteful;
  for (std::uint64_t width = 1; width <= 4200; ++width) {
    const Sizes global{width, rest[1], rest[2]};
    const std::uint64_t warp = std::min<std::uint64_t>(width, 32);
    bool has_divisor = false;
    for (std::uint64_t size = warp; size <= 256; ++size) has_divisor |= width % size == 0;
    const Sizes guarded = chosen(global, guarded_kernel);
    if (guarded[0] < warp || chosen(global, partial_kernel)[0] < warp ||
        (has_divisor && chosen(global, uniform_kernel)[0] < warp)) {
      narrow.push_back(width);
    }
    // A large range takes at most a third more groups than would hold it with none to spare.
    std::uint64_t groups = 1;
    for (std::size_t d = 0; d < 3; ++d) groups *= (global[d] + guarded[d] - 1) / guarded[d];
    if (rest[1] > 3 && items_in(global) >= million / 4 && groups * 256 * 3 > 4 * items_in(global)) {
      wasteful.push_back(width);
    }
  }
  CAPTURE(rest, narrow, wasteful);
  CHECK(narrow.empty());
  CHECK(wasteful.empty());
}

TEST_CASE("Any chosen size keeps the limits, and divides the axes that have no guard") {
  std::mt19937 random(GENERATE(1, 2));
  for (int round = 0; round < 2000; ++round) {
    const Sizes global{random() % 5000 + 1, random() % 300 + 1, random() % 100 + 1};
    const GroupNeeds needs{static_cast<std::uint32_t>(random() % 1024 + 1), random() % 300'000,
                           static_cast<std::uint32_t>(random() % 4)};
    const Sizes local = chosen(global, needs);
    CAPTURE(global, local, needs.max_size, needs.guarded_axes);
    REQUIRE((items_in(local) >= 1 && items_in(local) <= needs.max_size && local[2] <= 64));
    for (std::size_t d = needs.guarded_axes; d < 3; ++d) REQUIRE(global[d] % local[d] == 0);
  }
}

TEST_CASE("An axis is cut at the device's limits on groups and on items") {
  using Stretches = std::vector<std::tuple<std::uint64_t, std::uint32_t, std::uint32_t>>;
  auto stretches = [](const Axis& axis) {
    Stretches all;
    for (std::uint64_t i = 0; i < axis.stretch_count(); ++i) {
      const auto [first_group, groups, local_size] = axis.stretch(i);
      all.emplace_back(first_group, groups, local_size);
    }
    return all;
  };
  DeviceProperties device = gpu();
  CHECK(stretches({65535, 1, device, 1}) == Stretches{{0, 65535, 1}});
  CHECK(stretches({131'073, 2, device, 1}) ==
        Stretches{{0, 65535, 2}, {65535, 1, 2}, {65536, 1, 1}});
  device.max_launch_items = 1000;
  CHECK(stretches({1024, 256, device, 0}) == Stretches{{0, 3, 256}, {3, 1, 256}});
}

}  // namespace
}  // namespace clutch
