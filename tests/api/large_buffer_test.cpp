#include <numeric>

#include "support/commands.h"

namespace clutch::test {
namespace {

// This needs a GPU with more than 4 GiB and no other user. The share is of all its memory, and so
// at least that share of what is free.
TEST_CASE_METHOD(Fixture, "One buffer can take 90% of the device's memory", "[.][large]") {
  using Indices = std::vector<cl_ulong>;
  constexpr std::size_t span = 1 << 17;
  const std::size_t count =
      device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 10 * 9 / sizeof(cl_ulong) / span * span +
      span;
  constexpr std::size_t first_past_4_gib = (std::size_t{1} << 32) / sizeof(cl_ulong);
  REQUIRE(count > first_past_4_gib + span);
  const Buffer buffer = make_buffer(count * sizeof(cl_ulong));
  run(build_kernel("kernel void number(global ulong* to) { to[get_global_id(0)] = "
                   "get_global_id(0); }"),
      {{count}}, buffer);

  for (const std::size_t first :
       {std::size_t{0}, first_past_4_gib - span / 2, first_past_4_gib, count / 2, count - span}) {
    CAPTURE(count, first);
    const std::size_t offset = first * sizeof(cl_ulong);
    const std::size_t size = span * sizeof(cl_ulong);
    Indices expected(span);
    std::iota(expected.begin(), expected.end(), first);

    Indices got(span);
    ok(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, got.data(), 0, nullptr, nullptr));
    CHECK((got == expected));
    auto* mapped = map<cl_ulong>(queue, buffer, CL_MAP_READ, offset, size);
    CHECK((Indices(mapped, mapped + span) == expected));
    unmap(queue, buffer, mapped);
    CHECK((read<cl_ulong>(sub_buffer(buffer, offset, size)) == expected));
  }
}

}  // namespace
}  // namespace clutch::test
