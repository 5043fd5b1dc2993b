// Every program starts with this, after Clang's opencl-c-base.h. It declares what Clang does not,
// and it is parsed in each build, so it stays short.

#pragma clang system_header

// The program is being read as OpenCL C 3.0, but sees the version that it was built for.
#ifdef __CLUTCH_C_VERSION
#undef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ __CLUTCH_C_VERSION
#undef MAX_WORK_DIM
typedef const __typeof__(sampler_t) __clutch_constant_sampler;
#endif

// The rest is what NVIDIA's compiler has beyond the specification.

// No memory is shared with other devices while a kernel runs, so the device's scope serves.
#ifdef __opencl_c_atomic_scope_device
enum {
  memory_scope_all_svm_devices = memory_scope_device,
  memory_scope_all_devices = memory_scope_device,
};
#endif

// A char, short or bool is promoted before its bits are taken.
#undef as_int
#undef as_uint
#undef as_float
#define as_int(x) __builtin_astype(+(x), int)
#define as_uint(x) __builtin_astype(+(x), uint)
#define as_float(x) __builtin_astype(+(x), float)

#define CLK_ADDRESS_MIRROR CLK_ADDRESS_MIRRORED_REPEAT

#ifdef __NV_CL_C_VERSION
#define __NV_CL_C_VERSION_1_0 100
#define __NV_CL_C_VERSION_1_1 110
#define __NV_CL_C_VERSION_1_2 120
#define __NV_CL_C_VERSION_2_0 200
#define __NV_CL_C_VERSION_3_0 300
#endif

#if __OPENCL_C_VERSION__ < CL_VERSION_1_2
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
int printf(__constant const char*, ...);
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable
#endif

#pragma OPENCL EXTENSION all : disable

// Applications use `static` and bit fields whatever the version, as the vendors allow them.
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable
#pragma OPENCL EXTENSION __cl_clang_bitfields : enable
