// Five common kinds of kernel, written plainly and with no vendor in mind.

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "base/embed.h"
#include "workbench.h"

#define EMBED_KERNEL(name) \
  CLUTCH_EMBED(name##_source, #name ".cl") CLUTCH_EMBED(name##_spirv, #name ".spv")
EMBED_KERNEL(nbody)
EMBED_KERNEL(stencil)
EMBED_KERNEL(reduction)
EMBED_KERNEL(histogram)
EMBED_KERNEL(transcendental)

namespace bench {
namespace {

double nbody(Subject& subject, std::size_t count, std::string_view source) {
  constexpr float softening = 0.01F;
  const std::size_t bodies = std::max(count / 512 / group_size, std::size_t{1}) * group_size;
  const std::vector<float> input = random_fractions<float>(4 * bodies, 1);
  const Workbench cl(subject);
  const cl::Buffer in = cl.upload(input);
  const cl::Buffer out = cl.allocate<cl_float4>(bodies);
  const double time =
      cl.milliseconds(cl.kernel(source, out, in, static_cast<cl_int>(bodies), softening,
                                cl::Local(group_size * sizeof(cl_float4))),
                      bodies, group_size);

  const std::vector<float> pulls = cl.read<float>(out);
  for (const std::size_t self : places(bodies, 32)) {
    std::array<double, 3> pull{};
    double scale = 0;
    for (std::size_t other = 0; other < bodies; ++other) {
      std::array<double, 3> way{};
      for (std::size_t d = 0; d < 3; ++d) way[d] = input[4 * other + d] - input[4 * self + d];
      const double square = std::inner_product(way.begin(), way.end(), way.begin(), 0.0);
      const double strength = input[4 * other + 3] * std::pow(square + softening, -1.5);
      for (std::size_t d = 0; d < 3; ++d) pull[d] += way[d] * strength;
      scale += std::sqrt(square) * strength;
    }
    for (std::size_t d = 0; d < 3; ++d)
      expect(std::abs(pulls[4 * self + d] - pull[d]) < 1e-4 * scale);
  }
  return time;
}

double stencil(Subject& subject, std::size_t count, std::string_view source) {
  const std::size_t side = side_of(count, 3);
  const std::size_t plane = side * side;
  const std::size_t depth = count / plane;
  const std::vector<float> now = random_fractions<float>(plane * depth, 2);
  const Workbench cl(subject);
  const cl::Buffer in = cl.upload(now);
  const cl::Buffer out = cl.allocate<float>(now.size());
  const auto width = static_cast<cl_int>(side);
  const double time =
      cl.milliseconds(cl.kernel(source, out, in, width, width, static_cast<cl_int>(depth)),
                      {side, side, depth}, {64, 4, 1});

  const std::vector<float> next = cl.read<float>(out);
  const auto inside = [](std::size_t place, std::size_t size) { return place - 1 < size - 2; };
  for (const std::size_t at : places(now.size(), 100'000)) {
    double wanted = now[at];
    if (inside(at % side, side) && inside(at / side % side, side) && inside(at / plane, depth)) {
      wanted *= 0.4;
      for (const std::size_t step : {std::size_t{1}, side, plane}) {
        wanted += 0.1 * now[at - step] + 0.1 * now[at + step];
      }
    }
    expect(std::abs(next[at] - wanted) < 1e-6);
  }
  return time;
}

/// Enough groups to fill the device, for kernels that stride over their input.
std::size_t striding_groups(const Workbench& cl) {
  return std::size_t{8} * cl.device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
}

double reduction(Subject& subject, std::size_t count, std::string_view source) {
  const std::vector<float> values = random_fractions<float>(count, 3);
  const Workbench cl(subject);
  const std::size_t groups = striding_groups(cl);
  const cl::Buffer in = cl.upload(values);
  const cl::Buffer out = cl.allocate<float>(groups);
  const double time = cl.milliseconds(cl.kernel(source, out, in, static_cast<cl_uint>(count),
                                                cl::Local(group_size * sizeof(float))),
                                      groups * group_size, group_size);

  std::vector<double> wanted(groups);
  for (std::size_t start = 0; start < count; start += group_size) {
    double& sum = wanted[start / group_size % groups];
    sum = std::accumulate(&values[start], &values[start] + group_size, sum);
  }
  expect(std::ranges::equal(cl.read<float>(out), wanted, [](double sum, double exact) {
    return std::abs(sum - exact) <= 1e-5 * exact;
  }));
  return time;
}

double histogram(Subject& subject, std::size_t count, std::string_view source) {
  std::vector<cl_uchar> bytes(count * sizeof(Word));
  std::vector<cl_uint> wanted(256);
  Word seed = 4;
  for (cl_uchar& byte : bytes) ++wanted[byte = (seed = next_word(seed)) >> 24];
  const Workbench cl(subject);
  const cl::Buffer in = cl.upload(bytes);
  const cl::Buffer out = cl.allocate<cl_uint>(wanted.size());
  const cl::Kernel kernel = cl.kernel(source, out, in, static_cast<cl_uint>(count));
  const std::size_t range = striding_groups(cl) * group_size;
  const double time = cl.milliseconds(kernel, range, group_size);

  cl.queue.enqueueFillBuffer(out, cl_uint{0}, 0, wanted.size() * sizeof(cl_uint));
  cl.queue.enqueueNDRangeKernel(kernel, cl::NullRange, range, group_size);
  expect(cl.read<cl_uint>(out) == wanted);
  return time;
}

double transcendental(Subject& subject, std::size_t count, std::string_view source) {
  constexpr cl_int terms = 32;
  const std::vector<float> values = random_fractions<float>(count / 8, 5);
  const Workbench cl(subject);
  const cl::Buffer in = cl.upload(values);
  const cl::Buffer out = cl.allocate<float>(values.size());
  const double time = cl.milliseconds(cl.kernel(source, out, in, terms), values.size(), group_size);

  const std::vector<float> sums = cl.read<float>(out);
  for (const std::size_t at : places(values.size(), 10'000)) {
    const double x = values[at];
    double sum = 0;
    for (int k = 1; k <= terms; ++k) {
      const double t = x * k + 0.5;
      sum += std::sin(t) * std::exp(-0.1 * t) + std::cos(x + k) * std::log(t) +
             std::pow(t, x) / std::sqrt(t + 1);
    }
    expect(std::abs(sums[at] - sum) < 2e-4);
  }
  return time;
}

}  // namespace

std::vector<Row> all_rows() {
  const auto from = [](auto measure, std::string_view code) {
    return [=](Subject& subject, std::size_t count) { return measure(subject, count, code); };
  };
  constexpr const char* again = "the same kernel, compiled to SPIR-V first";
  std::vector<Row> rows = {
      {"nbody", "ms", "all pairs of bodies, through tiles in local memory",
       from(nbody, nbody_source())},
      {"spirv-nbody", "ms", again, from(nbody, nbody_spirv())},
      {"stencil", "ms", "a step of diffusion in three dimensions, with seven points",
       from(stencil, stencil_source())},
      {"spirv-stencil", "ms", again, from(stencil, stencil_spirv())},
      {"reduction", "ms", "a sum of floats", from(reduction, reduction_source())},
      {"spirv-reduction", "ms", again, from(reduction, reduction_spirv())},
      {"histogram", "ms", "a count of bytes, with atomics in local memory",
       from(histogram, histogram_source())},
      {"spirv-histogram", "ms", again, from(histogram, histogram_spirv())},
      {"transcendental", "ms", "a series of sin, cos, exp, log, pow and sqrt",
       from(transcendental, transcendental_source())},
      {"spirv-transcendental", "ms", again, from(transcendental, transcendental_spirv())},
  };
  std::ranges::move(image_rows(), std::back_inserter(rows));
  std::ranges::move(library_rows(), std::back_inserter(rows));
  return rows;
}

}  // namespace bench
