#pragma once

#include <CL/cl.h>

#include "program/kernel.h"

/// These functions implement clSetKernelArg, clSetKernelArgSVMPointer and clSetKernelExecInfo, with
/// their checks.
namespace clutch::api {

void set_argument(Kernel& kernel, cl_uint index, size_t size, const void* value);
void set_svm_argument(Kernel& kernel, cl_uint index, const void* pointer);
void set_exec_info(Kernel& kernel, cl_kernel_exec_info name, size_t size, const void* value);

}  // namespace clutch::api
