// Other people's kernels. Their libraries are opened at run time, so the build needs neither.

#include <dlfcn.h>

#include <complex>
#include <numbers>

#include "workbench.h"

namespace bench {
namespace {

/// Calls a C function that returns 0 for success. The arguments must have its parameters' types.
template <class... Arguments>
void call(const char* library, const char* name, Arguments... arguments) {
  void* handle = dlopen(library, RTLD_NOW);
  if (handle == nullptr) throw Unsupported();
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(handle, name));
  if (function == nullptr) throw std::runtime_error(std::string(library) + " lacks " + name);
  if (const int status = function(arguments...); status != 0) {
    throw std::runtime_error(name + (" returned " + std::to_string(status)));
  }
}

template <class T>
double gemm(Subject& subject, std::size_t count) {
  constexpr const char* library = "libclblast.so.1";
  constexpr int row_major = 101;
  constexpr int as_it_is = 111;
  constexpr std::size_t offset = 0;
  constexpr bool single = sizeof(T) == sizeof(float);
  const Workbench cl(subject);
  if (!single && cl.device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() == 0) throw Unsupported();
  const std::size_t n = side_of(count / 4, 2);
  const std::vector<T> left = random_fractions<T>(n * n, 6);
  const std::vector<T> right = random_fractions<T>(n * n, 7);
  const cl::Buffer a = cl.upload(left);
  const cl::Buffer b = cl.upload(right);
  const cl::Buffer c = cl.upload(std::vector<T>(n * n));
  cl_command_queue queue = cl.queue();
  const double time = cl.milliseconds([&] {
    call(library, single ? "CLBlastSgemm" : "CLBlastDgemm", row_major, as_it_is, as_it_is, n, n, n,
         T{1}, a(), offset, n, b(), offset, n, T{0}, c(), offset, n, &queue, nullptr);
  });
  call(library, "CLBlastClearCache");

  const std::vector<T> product = cl.read<T>(c);
  for (const std::size_t at : places(n * n, 1000)) {
    double sum = 0;
    for (std::size_t k = 0; k < n; ++k) sum += double{left[at / n * n + k]} * right[k * n + at % n];
    expect(std::abs(product[at] - sum) < (single ? 1e-5 : 1e-13) * sum);
  }
  return time;
}

/// One frequency of the transform of `points`, a cube of complex numbers, straight from its sum.
std::complex<double> fourier_term(const float* points, std::size_t side, unsigned dimensions,
                                  std::size_t frequency) {
  std::vector<std::complex<double>> turns(side);
  for (std::size_t i = 0; i < side; ++i) {
    turns[i] = std::polar(1.0, -2 * std::numbers::pi * double(i) / double(side));
  }
  const auto bits = static_cast<unsigned>(std::log2(side));
  std::complex<double> sum;
  for (std::size_t at = 0; at < std::size_t{1} << bits * dimensions; ++at) {
    std::size_t phase = 0;
    for (unsigned d = 0; d < dimensions; ++d) phase += (at >> bits * d) * (frequency >> bits * d);
    sum += std::complex<double>(points[2 * at], points[2 * at + 1]) * turns[phase & (side - 1)];
  }
  return sum;
}

template <unsigned dimensions>
double fft(Subject& subject, std::size_t count) {
  constexpr const char* library = "libclFFT.so.2";
  constexpr int out_of_place = 2;
  constexpr int forward = -1;
  const std::size_t points = side_of(count / 4, 1);
  const std::size_t side = std::min<std::size_t>(side_of(points, dimensions), 4096);
  const auto volume = static_cast<std::size_t>(std::pow(side, dimensions));
  const std::vector<std::size_t> lengths(dimensions, side);
  const std::vector<float> input = random_fractions<float>(2 * points, 8);
  const Workbench cl(subject);
  cl::Buffer in = cl.upload(input);
  cl::Buffer out = cl.allocate<cl_float2>(points);
  cl_command_queue queue = cl.queue();
  std::size_t plan = 0;
  call(library, "clfftSetup", nullptr);
  call(library, "clfftCreateDefaultPlan", &plan, cl.context(), dimensions, lengths.data());
  call(library, "clfftSetPlanBatchSize", plan, points / volume);
  call(library, "clfftSetResultLocation", plan, out_of_place);
  const double time = cl.milliseconds([&] {
    call(library, "clfftEnqueueTransform", plan, forward, 1U, &queue, 0U, nullptr, nullptr, &in(),
         &out(), nullptr);
  });
  call(library, "clfftTeardown");

  const std::vector<float> output = cl.read<float>(out);
  for (const std::size_t at : places(points, 4)) {
    const std::complex<double> wanted =
        fourier_term(&input[2 * (at - at % volume)], side, dimensions, at % volume);
    const std::complex<double> got(output[2 * at], output[2 * at + 1]);
    expect(std::abs(got - wanted) < 1e-4 * (std::abs(wanted) + std::sqrt(volume)));
  }
  return time;
}

}  // namespace

std::vector<Row> library_rows() {
  return {
      {"sgemm", "ms", "CLBlast's product of square matrices of floats", gemm<float>},
      {"dgemm", "ms", "the same, of doubles", gemm<double>},
      {"fft-1d", "ms", "clFFT's transforms of 4,096 complex floats", fft<1>},
      {"fft-2d", "ms", "the same, of a square", fft<2>},
      {"fft-3d", "ms", "the same, of a cube", fft<3>},
  };
}

}  // namespace bench
