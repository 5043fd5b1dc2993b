// Analyses a signal with OpenCL and cuFFT together: a kernel makes two tones, cuFFT transforms them
// in the same buffer and on the same stream, and a second kernel takes the magnitudes. It checks
// the spectrum, and that Clutch copied nothing on the way. It needs an NVIDIA GPU.

#include <cufft.h>

#include <cmath>
#include <cstdio>
#include <vector>

#include "clutch_device.h"

namespace {

constexpr int length = 1 << 20;
constexpr int low_tone = 1000;
constexpr int high_tone = 300'000;

constexpr const char* source = R"(
  float2 tone(uint frequency) {
    const uint length = get_global_size(0);
    const float half_turns = 2.0f * (frequency * (uint)get_global_id(0) % length) / length;
    return (float2)(cospi(half_turns), sinpi(half_turns));
  }
  kernel void synthesise(global float2* signal, uint low, uint high) {
    signal[get_global_id(0)] = tone(low) + 0.5f * tone(high);
  }
  kernel void magnitudes(global float2* spectrum) {
    const size_t i = get_global_id(0);
    spectrum[i] = (float2)(length(spectrum[i]) / get_global_size(0), 0);
  })";

/// Clutch calls this with the device's CUDA context current.
cl_int transform(void* stream, void* const* pointers, void* user_data) {
  const cufftHandle plan = *static_cast<cufftHandle*>(user_data);
  auto* data = static_cast<cufftComplex*>(pointers[0]);
  const bool issued = cufftSetStream(plan, static_cast<cudaStream_t>(stream)) == CUFFT_SUCCESS &&
                      cufftExecC2C(plan, data, data, CUFFT_FORWARD) == CUFFT_SUCCESS;
  return issued ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}

/// A plan belongs to the device that is current when it is made.
cl_int make_plan(void* /*stream*/, void* const* /*pointers*/, void* plan) {
  const cufftResult result = cufftPlan1d(static_cast<cufftHandle*>(plan), length, CUFFT_C2C, 1);
  return result == CUFFT_SUCCESS ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}

bool analyse(const cl::Device& device) {
  cl_native_api_clutch api = 0;
  device.getInfo(CL_DEVICE_NATIVE_API_CLUTCH, &api);
  if (api != CL_NATIVE_API_CUDA_CLUTCH) throw std::runtime_error("the device is not CUDA's");
  const auto enqueue_native = CLUTCH_FUNCTION(device, clEnqueueNativeWorkCLUTCH);
  const cl::Context context(device);
  cl::CommandQueue queue(context, device);
  const cl::Program program(context, source, true);
  const cl::Buffer data(context, CL_MEM_READ_WRITE, length * sizeof(cl_float2));
  const cl::EnqueueArgs everywhere(queue, length);
  cufftHandle plan = 0;
  check(enqueue_native(queue(), make_plan, &plan, 0, nullptr, 0, nullptr, nullptr));

  cl::KernelFunctor<cl::Buffer, cl_uint, cl_uint>(program, "synthesise")(everywhere, data, low_tone,
                                                                         high_tone);
  check(enqueue_native(queue(), transform, &plan, 1, &data(), 0, nullptr, nullptr));
  cl::KernelFunctor<cl::Buffer>(program, "magnitudes")(everywhere, data);
  queue.finish();
  cufftDestroy(plan);

  const cl_memory_account_clutch account =
      account_of(device, CL_DEVICE_DEVICE_MEMORY_ACCOUNT_CLUTCH);
  const unsigned long long copied = account.bytes_in + account.bytes_out;
  std::vector<cl_float2> spectrum(length);
  queue.enqueueReadBuffer(data, CL_TRUE, 0, length * sizeof(cl_float2), spectrum.data());
  int wrong = 0;
  for (int i = 0; i < length; ++i) {
    const double expected = (i == low_tone ? 1 : 0) + (i == high_tone ? 0.5 : 0);
    wrong += std::abs(spectrum[i].s[0] - expected) < 1e-5 ? 0 : 1;
  }
  std::printf("peaks of %.6f and %.6f, %d wrong bins, %llu bytes copied before the check\n",
              spectrum[low_tone].s[0], spectrum[high_tone].s[0], wrong, copied);
  return wrong == 0 && copied == 0;
}

}  // namespace

int main() { return run_example(analyse); }
