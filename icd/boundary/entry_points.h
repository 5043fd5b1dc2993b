#pragma once

#include <CL/cl_icd.h>

/// The slots of the loader's dispatch table that Clutch implements. absent.h lists the rest.
// clang-format off
#define CLUTCH_ENTRY_POINTS(X) \
  X(clGetPlatformIDs) \
  X(clGetPlatformInfo) \
  X(clGetDeviceIDs) \
  X(clGetDeviceInfo) \
  X(clCreateContext) \
  X(clCreateContextFromType) \
  X(clRetainContext) \
  X(clReleaseContext) \
  X(clGetContextInfo) \
  X(clCreateCommandQueue) \
  X(clRetainCommandQueue) \
  X(clReleaseCommandQueue) \
  X(clGetCommandQueueInfo) \
  X(clSetCommandQueueProperty) \
  X(clCreateBuffer) \
  X(clRetainMemObject) \
  X(clReleaseMemObject) \
  X(clGetSupportedImageFormats) \
  X(clCreateImage) \
  X(clCreateImage2D) \
  X(clCreateImage3D) \
  X(clCreateImageWithProperties) \
  X(clEnqueueCopyBufferToImage) \
  X(clEnqueueCopyImage) \
  X(clEnqueueCopyImageToBuffer) \
  X(clEnqueueFillImage) \
  X(clEnqueueMapImage) \
  X(clEnqueueReadImage) \
  X(clEnqueueWriteImage) \
  X(clGetImageInfo) \
  X(clCreateSampler) \
  X(clCreateSamplerWithProperties) \
  X(clGetSamplerInfo) \
  X(clReleaseSampler) \
  X(clRetainSampler) \
  X(clGetMemObjectInfo) \
  X(clCreateProgramWithSource) \
  X(clCreateProgramWithBinary) \
  X(clCreateProgramWithIL) \
  X(clSetProgramSpecializationConstant) \
  X(clRetainProgram) \
  X(clReleaseProgram) \
  X(clBuildProgram) \
  X(clUnloadCompiler) \
  X(clGetProgramInfo) \
  X(clGetProgramBuildInfo) \
  X(clCreateKernel) \
  X(clCreateKernelsInProgram) \
  X(clRetainKernel) \
  X(clReleaseKernel) \
  X(clSetKernelArg) \
  X(clGetKernelInfo) \
  X(clGetKernelWorkGroupInfo) \
  X(clWaitForEvents) \
  X(clGetEventInfo) \
  X(clRetainEvent) \
  X(clReleaseEvent) \
  X(clGetEventProfilingInfo) \
  X(clFlush) \
  X(clFinish) \
  X(clEnqueueReadBuffer) \
  X(clEnqueueWriteBuffer) \
  X(clEnqueueCopyBuffer) \
  X(clEnqueueMapBuffer) \
  X(clEnqueueUnmapMemObject) \
  X(clEnqueueNDRangeKernel) \
  X(clEnqueueTask) \
  X(clEnqueueMarker) \
  X(clEnqueueWaitForEvents) \
  X(clEnqueueBarrier) \
  X(clGetExtensionFunctionAddress) \
  X(clSetEventCallback) \
  X(clCreateSubBuffer) \
  X(clSetMemObjectDestructorCallback) \
  X(clCreateUserEvent) \
  X(clSetUserEventStatus) \
  X(clEnqueueReadBufferRect) \
  X(clEnqueueWriteBufferRect) \
  X(clEnqueueCopyBufferRect) \
  X(clRetainDevice) \
  X(clReleaseDevice) \
  X(clCreateProgramWithBuiltInKernels) \
  X(clCompileProgram) \
  X(clLinkProgram) \
  X(clUnloadPlatformCompiler) \
  X(clGetKernelArgInfo) \
  X(clEnqueueFillBuffer) \
  X(clEnqueueMigrateMemObjects) \
  X(clEnqueueMarkerWithWaitList) \
  X(clEnqueueBarrierWithWaitList) \
  X(clGetExtensionFunctionAddressForPlatform) \
  X(clCreateCommandQueueWithProperties) \
  X(clEnqueueSVMFree) \
  X(clEnqueueSVMMap) \
  X(clEnqueueSVMMemFill) \
  X(clEnqueueSVMMemcpy) \
  X(clEnqueueSVMMigrateMem) \
  X(clEnqueueSVMUnmap) \
  X(clSVMAlloc) \
  X(clSVMFree) \
  X(clSetKernelArgSVMPointer) \
  X(clSetKernelExecInfo) \
  X(clCreateEventFromGLsyncKHR) \
  X(clCreateFromGLBuffer) \
  X(clCreateFromGLRenderbuffer) \
  X(clCreateFromGLTexture) \
  X(clCreateFromGLTexture2D) \
  X(clCreateFromGLTexture3D) \
  X(clEnqueueAcquireGLObjects) \
  X(clEnqueueReleaseGLObjects) \
  X(clGetGLContextInfoKHR) \
  X(clGetGLObjectInfo) \
  X(clGetGLTextureInfo) \
  X(clGetKernelSubGroupInfoKHR) \
  X(clCloneKernel) \
  X(clGetDeviceAndHostTimer) \
  X(clGetHostTimer) \
  X(clGetKernelSubGroupInfo) \
  X(clCreateBufferWithProperties) \
  X(clSetContextDestructorCallback)
// clang-format on

/// Declares each entry point with its type from the Khronos headers, so a definition with another
/// signature fails to link. Entry points must call each other as `api::clName`, because the bare
/// name would match the loader's function too.
namespace clutch::api {

#define CLUTCH_DECLARE(name) decltype(::name) name;  // NOLINT(bugprone-macro-parentheses)
CLUTCH_ENTRY_POINTS(CLUTCH_DECLARE)
#undef CLUTCH_DECLARE

/// OpenCL 3.1 adds this entry point, so older headers do not declare it.
cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue queue, cl_kernel kernel,
                                         cl_uint dimensions, const size_t* offset,
                                         const size_t* global_size, size_t* suggested);

}  // namespace clutch::api
