#pragma once

/// The entry points of optional features that Clutch lacks, each with the code that the
/// specification gives for the feature's absence (see "OpenCL 3.0 Backwards Compatibility"). To add
/// a feature, move its names to entry_points.h.
// clang-format off
#define CLUTCH_ABSENT_ENTRY_POINTS(X) \
  X(clSetDefaultDeviceCommandQueue, CL_INVALID_OPERATION, "device queues") \
  X(clCreateEventFromEGLSyncKHR, CL_INVALID_OPERATION, "EGL sharing") \
  X(clCreateFromEGLImageKHR, CL_INVALID_OPERATION, "EGL sharing") \
  X(clEnqueueAcquireEGLObjectsKHR, CL_INVALID_OPERATION, "EGL sharing") \
  X(clEnqueueReleaseEGLObjectsKHR, CL_INVALID_OPERATION, "EGL sharing") \
  X(clEnqueueNativeKernel, CL_INVALID_OPERATION, "native kernels") \
  X(clCreatePipe, CL_INVALID_OPERATION, "pipes") \
  X(clGetPipeInfo, CL_INVALID_MEM_OBJECT, "pipes") \
  X(clSetProgramReleaseCallback, CL_INVALID_OPERATION, "program destructors") \
  X(clCreateSubDevices, CL_INVALID_VALUE, "sub-devices") \
  X(clCreateSubDevicesEXT, CL_INVALID_VALUE, "sub-devices") \
  X(clReleaseDeviceEXT, CL_INVALID_DEVICE, "sub-devices") \
  X(clRetainDeviceEXT, CL_INVALID_DEVICE, "sub-devices")

/// The Direct3D entry points. Outside Windows their slots have no type, and no loader calls them.
#define CLUTCH_DIRECT3D_ENTRY_POINTS(X) \
  X(clGetDeviceIDsFromD3D10KHR, cl_int) \
  X(clCreateFromD3D10BufferKHR, cl_mem) \
  X(clCreateFromD3D10Texture2DKHR, cl_mem) \
  X(clCreateFromD3D10Texture3DKHR, cl_mem) \
  X(clEnqueueAcquireD3D10ObjectsKHR, cl_int) \
  X(clEnqueueReleaseD3D10ObjectsKHR, cl_int) \
  X(clGetDeviceIDsFromD3D11KHR, cl_int) \
  X(clCreateFromD3D11BufferKHR, cl_mem) \
  X(clCreateFromD3D11Texture2DKHR, cl_mem) \
  X(clCreateFromD3D11Texture3DKHR, cl_mem) \
  X(clCreateFromDX9MediaSurfaceKHR, cl_mem) \
  X(clEnqueueAcquireD3D11ObjectsKHR, cl_int) \
  X(clEnqueueReleaseD3D11ObjectsKHR, cl_int) \
  X(clGetDeviceIDsFromDX9MediaAdapterKHR, cl_int) \
  X(clEnqueueAcquireDX9MediaSurfacesKHR, cl_int) \
  X(clEnqueueReleaseDX9MediaSurfacesKHR, cl_int)
// clang-format on
