#pragma once

#include <CL/opencl.hpp>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "extension_function.h"
#include "rows.h"
#include "timing.h"

namespace bench {

/// Numbers in [0, 1), alike on every run, with as many bits as a float has.
template <class T>
std::vector<T> random_fractions(std::size_t count, Word seed) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>((seed = next_word(seed)) >> 8) / (1 << 24);
  return values;
}

/// The largest power of two whose `dimensions`-th power is at most `count`.
inline std::size_t side_of(std::size_t count, unsigned dimensions) {
  return std::size_t{1} << (static_cast<unsigned>(std::log2(count)) / dimensions);
}

/// `samples` places below `count`, spread with no pattern, the first and last among them.
inline std::vector<std::size_t> places(std::size_t count, std::size_t samples) {
  std::vector<std::size_t> chosen = {0, count - 1};
  for (std::size_t i = 2; i < samples; ++i) chosen.push_back(i * 2654435761U % count);
  return chosen;
}

/// A context and a queue for one row of kernels.
class Workbench {
 public:
  explicit Workbench(const Subject& subject)
      : device(static_cast<cl_device_id>(subject.opencl_device()), true),
        context(device),
        queue(context, device) {}

  template <class T>
  cl::Buffer upload(const std::vector<T>& values) const {
    return {queue, values.begin(), values.end(), false};
  }

  template <class T>
  cl::Buffer allocate(std::size_t count) const {
    return {context, CL_MEM_READ_WRITE, count * sizeof(T)};
  }

  template <class T>
  std::vector<T> read(const cl::Buffer& buffer) const {
    std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(T), values.data());
    return values;
  }

  /// `code` is OpenCL C or SPIR-V, and empty if the build could not make the latter.
  cl::Program program(std::string_view code) const {
    if (code.empty()) throw Unsupported();
    if (!code.starts_with("\x03\x02\x23\x07")) return {context, std::string(code)};
    if (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_il_program") == std::string::npos) {
      throw Unsupported();
    }
    const auto create = extension_function<cl_program(cl_context, const void*, size_t, cl_int*)>(
        device, "clCreateProgramWithILKHR");
    return cl::Program(create(context(), code.data(), code.size(), nullptr));
  }

  /// Builds the code's one kernel with no options, and sets its arguments.
  template <class... Arguments>
  cl::Kernel kernel(std::string_view code, const Arguments&... arguments) const {
    cl::Program built = program(code);
    built.build();
    std::vector<cl::Kernel> kernels;
    built.createKernels(&kernels);
    cl_uint index = 0;
    (kernels.at(0).setArg(index++, arguments), ...);
    return kernels.at(0);
  }

  /// The time of what `enqueue` starts. Several go in a row, so that the device's time counts and
  /// not the driver's.
  double milliseconds(const Work& enqueue) const {
    constexpr int in_a_row = 8;
    return 1e3 / in_a_row * median_seconds([&] {
             for (int turn = 0; turn < in_a_row; ++turn) enqueue();
             queue.finish();
           });
  }

  double milliseconds(const cl::Kernel& kernel, const cl::NDRange& range,
                      const cl::NDRange& group) const {
    return milliseconds([&] { queue.enqueueNDRangeKernel(kernel, cl::NullRange, range, group); });
  }

  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
};

std::vector<Row> image_rows();
/// CLBlast's and clFFT's kernels. A row is unsupported if its library is not installed.
std::vector<Row> library_rows();

}  // namespace bench
