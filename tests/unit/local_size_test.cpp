#include "program/local_size.h"

#include <random>
#include <tuple>
#include <vector>

#include "support/catch.h"

namespace clutch {
namespace {

constexpr std::uint64_t million = 1 << 20;
constexpr GroupNeeds plain_kernel{.max_size = 1024, .local_memory = 0, .uniform = true};

DeviceProperties gpu() {
  return {.compute_units = 100,
          .simd_width = 32,
          .max_group_size = 1024,
          .max_items_per_unit = 2048,
          .max_local_size = {1024, 1024, 64},
          .max_grid = {0x7FFF'FFFF, 65535, 65535},
          .local_memory_size = 200'000};
}

TEST_CASE("A large range gets whole warps, along its first dimension where it can") {
  CHECK(choose_local_size({million, 1, 1}, plain_kernel, gpu()) == Sizes{256, 1, 1});
  CHECK(choose_local_size({1'000'000, 1, 1}, plain_kernel, gpu()) == Sizes{160, 1, 1});
  CHECK(choose_local_size({16, million, 1}, plain_kernel, gpu()) == Sizes{16, 16, 1});
  CHECK(choose_local_size({1, 1, million}, plain_kernel, gpu()) == Sizes{1, 1, 64});
}

TEST_CASE("A small range is spread over the compute units") {
  CHECK(choose_local_size({8192, 1, 1}, plain_kernel, gpu()) == Sizes{64, 1, 1});
}

TEST_CASE("Groups grow with local memory and shrink with registers") {
  CHECK(choose_local_size({million, 1, 1}, {1024, 100'000, true}, gpu()) == Sizes{1024, 1, 1});
  CHECK(choose_local_size({million, 1, 1}, {128, 0, true}, gpu()) == Sizes{128, 1, 1});
}

TEST_CASE("A prime range gets partial groups only if the kernel allows them") {
  CHECK(choose_local_size({1'000'003, 1, 1}, plain_kernel, gpu()) == Sizes{1, 1, 1});
  CHECK(choose_local_size({1'000'003, 1, 1}, {1024, 0, false}, gpu()) == Sizes{256, 1, 1});
}

TEST_CASE("A long prime range gets partial groups if the kernel cannot see them") {
  constexpr GroupNeeds blind{.max_size = 1024, .uniform = true, .sees_groups = false};
  CHECK(choose_local_size({1'000'003, 1, 1}, blind, gpu()) == Sizes{256, 1, 1});
  CHECK(choose_local_size({1031, 1, 1}, blind, gpu()) == Sizes{1, 1, 1});
}

TEST_CASE("Any chosen size divides its range and keeps the limits") {
  std::mt19937 random(GENERATE(1, 2));
  const DeviceProperties device = gpu();
  for (int round = 0; round < 2000; ++round) {
    const Sizes global{random() % 5000 + 1, random() % 300 + 1, random() % 100 + 1};
    const GroupNeeds needs{static_cast<std::uint32_t>(random() % 1024 + 1), random() % 300'000,
                           true};
    const auto [x, y, z] = choose_local_size(global, needs, device);
    CAPTURE(global, needs.max_size);
    REQUIRE((global[0] % x == 0 && global[1] % y == 0 && global[2] % z == 0));
    REQUIRE((x * y * z <= needs.max_size && z <= 64));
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
