#include "support/fixture.h"

namespace clutch::test {
namespace {

// LLVM 22's code generator for AMD GPUs, unguarded, loses the local id on the third path.
TEST_CASE_METHOD(Fixture, "Values survive where three branches meet") {
  const Kernel kernel = build_kernel(R"(
    kernel void k(global int* differences) {
      size_t in_group;
      if (get_work_dim() == 1) {
        in_group = get_local_id(0);
      } else if (get_work_dim() == 2) {
        in_group = get_local_id(1) * get_local_size(0) + get_local_id(0);
      } else {
        in_group = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
                   get_local_id(0);
      }
      differences[get_global_linear_id()] = in_group - get_local_linear_id();
    })",
                                     "-cl-std=CL3.0");
  const Range range = GENERATE(Range{{48}, {24}, {1}}, Range{{8, 6}, {4, 3}, {1, 2}},
                               Range{{4, 4, 3}, {2, 2, 3}, {1, 2, 3}});
  const Buffer differences = upload(std::vector<int>(48, -1));
  run(kernel, range, differences);
  CHECK(read<int>(differences) == std::vector<int>(48, 0));
}

}  // namespace
}  // namespace clutch::test
