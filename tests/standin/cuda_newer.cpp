// The stand-in libcuda's entry points that CUDA 11.4 lacks. A profile has those of its version.

#include <cstdint>

#pragma GCC visibility push(default)
#include <cuda.h>
extern "C" CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent from, CUevent to);
#pragma GCC visibility pop

#include "standin/core/operations.h"

namespace standin = clutch::standin;

#if STANDIN_CUDA_VERSION >= 11070
CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned) {
  return CUresult(standin::signal(stream, word, value));
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  *mode = CU_MODULE_LAZY_LOADING;
  return CUDA_SUCCESS;
}
#endif

#if STANDIN_CUDA_VERSION >= 12000
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return CUresult(
      standin::query_context(static_cast<int>(reinterpret_cast<std::intptr_t>(context) - 1), id));
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* shape, CUfunction function, void**, void** extra) {
  const bool is_early = shape->numAttrs == 1 &&
                        shape->attrs->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
                        shape->attrs->value.programmaticStreamSerializationAllowed == 1;
  return CUresult(
      standin::launch(shape->hStream, {function,
                                       {shape->gridDimX, shape->gridDimY, shape->gridDimZ},
                                       {shape->blockDimX, shape->blockDimY, shape->blockDimZ},
                                       shape->sharedMemBytes,
                                       extra,
                                       CU_LAUNCH_PARAM_END_AS_INT,
                                       is_early}));
}
CUresult cuLibraryLoadData(CUlibrary*, const void* ptx, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned) {
  return CUresult(standin::load_library(static_cast<const char*>(ptx)));
}
CUresult cuLibraryUnload(CUlibrary) { return CUresult(standin::unload_library()); }
CUresult cuLibraryGetKernel(CUkernel*, CUlibrary, const char*) { return CUDA_SUCCESS; }
CUresult cuKernelGetAttribute(int*, CUfunction_attribute, CUkernel, CUdevice) {
  return CUDA_SUCCESS;
}
#endif

#if STANDIN_CUDA_VERSION >= 12080
CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent from, CUevent to) {
  return CUresult(standin::elapsed(milliseconds, from, to));
}
#endif
