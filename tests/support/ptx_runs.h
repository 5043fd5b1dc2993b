#pragma once

#include "support/fixture.h"
#include "support/ptx_samples.h"

/// Runs the kernels of ptx_samples.h, on a GPU or on its stand-in.
namespace clutch::test {

inline Kernel kernel_from_ptx(const Fixture& fixture, const std::string& text) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  const std::size_t size = text.size();
  const Program program(create(clCreateProgramWithBinary, fixture.context, 1, &fixture.device,
                               &size, &bytes, nullptr));
  ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  std::string returned(info<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), ' ');
  char* place = returned.data();
  ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, static_cast<void*>(&place),
                      nullptr));
  CHECK(returned == text);
  return Kernel(create(clCreateKernel, program, "k"));
}

inline void check_opencl_sample(const Fixture& fixture) {
  const Kernel kernel = kernel_from_ptx(fixture, std::string(sample_opencl_ptx) + '\0');
  const Buffer out = fixture.upload(std::vector<cl_int>(9));
  const Buffer table = fixture.upload<cl_int>({1, 2, 3, 4});
  fixture.run(kernel, {{8}, {}, {1}}, out, table, SamplePair{0, 5000}, cl_long{60}, Local{16});
  CHECK(fixture.read<cl_int>(out) ==
        std::vector<cl_int>{0, 5264, 5263, 5262, 5261, 5264, 5263, 5262, 5261});
  CHECK(enqueue(fixture.queue, kernel, {{8}, {2}}) == CL_INVALID_WORK_GROUP_SIZE);
  CHECK(enqueue(fixture.queue, kernel, {{8}, {}, {std::size_t{1} << 32}}) ==
        CL_INVALID_GLOBAL_OFFSET);
  CHECK(enqueue(fixture.queue, kernel, {{4, 70'000}}) == CL_OUT_OF_RESOURCES);
}

inline void check_cuda_sample(const Fixture& fixture) {
  const Kernel kernel = kernel_from_ptx(fixture, sample_cuda_ptx);
  const Buffer out = fixture.make_buffer(sizeof(cl_long));
  // An argument that was a buffer can become a number, even one that looks like an address.
  set_argument(kernel, 1, out);
  for (const cl_long number : {cl_long{-8}, cl_long{4096}, reinterpret_cast<cl_long>(&fixture)}) {
    fixture.run(kernel, {{1}}, out, number);
    CHECK(fixture.read<cl_long>(out)[0] == number);
  }
}

}  // namespace clutch::test
