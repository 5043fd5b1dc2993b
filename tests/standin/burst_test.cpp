#include "standin/standin_fixture.h"
#include "support/commands.h"

namespace clutch::test {
namespace {

struct Burst : Fixture {
  Burst() { set_arguments(add, buffer, cl_uchar{1}); }

  /// As fast as the API allows, and with no flush.
  void launch(unsigned count) {
    const std::size_t size = 1;
    cl_int codes = CL_SUCCESS;
    for (launched += count; count > 0; --count) {
      codes |= clEnqueueNDRangeKernel(queue, add, 1, nullptr, &size, &size, 0, nullptr, nullptr);
    }
    ok(codes);
  }

  bool all_ran() const { return read<std::uint8_t>(buffer) == Bytes(1, launched % 256); }

  Buffer buffer = upload(Bytes(1, 0));
  Kernel add = build_kernel(add_source);
  unsigned launched = 0;
};

TEST_CASE_METHOD(Burst, "A burst of launches is replayed as a graph", "[cuda]") {
  const Counter replays("launch_graph");
  CHECK(eventually([&] {
    launch(1000);
    return replays() > 0;
  }));
  CHECK(all_ran());
}

TEST_CASE_METHOD(Burst, "The end of a burst reaches the driver with no flush", "[cuda]") {
  const Counter launches("launch");
  launch(1001);
  CHECK(eventually([&] { return launches() == launched; }));
}

TEST_CASE_METHOD(Burst, "A burst runs whole where the driver refuses graphs", "[cuda]") {
  const Counter attempts("launch_graph");
  driver().fail("launch_graph", 0, 1);
  CHECK(eventually([&] {
    launch(1000);
    return attempts() > 0;
  }));
  CHECK(all_ran());
}

TEST_CASE_METHOD(Burst, "A launch that fails late in a burst is reported", "[cuda]") {
  driver().fail("launch", 100, 1);
  const std::size_t size = 1;
  bool refused = false;
  for (int count = 0; count < 110; ++count) {
    refused |= clEnqueueNDRangeKernel(queue, add, 1, nullptr, &size, &size, 0, nullptr, nullptr) !=
               CL_SUCCESS;
  }
  CHECK((clFinish(queue) != CL_SUCCESS) != refused);
}

}  // namespace
}  // namespace clutch::test
