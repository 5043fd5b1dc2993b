#pragma once

/// Kernels in PTX, each beside the OpenCL C that does the same.
namespace clutch::test {

/// The arguments are a buffer, a table, a `SamplePair`, a `long` and local memory of 4 ints.
inline constexpr const char* sample_source = R"(
  typedef struct { char c; long l; } Pair;
  __attribute__((reqd_work_group_size(4, 1, 1)))
  kernel void k(global int* out, constant int* table, Pair pair, long number, local int* shared) {
    local int own[4];
    const int i = get_local_id(0);
    shared[i] = table[i];
    own[i] = 100 * get_num_groups(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[3 - i] + own[3 - i] + (int)pair.l + (int)number * get_work_dim();
  })";

struct SamplePair {
  char c;
  long l;
};

/// In the manner of NVIDIA's OpenCL.
inline constexpr const char* sample_opencl_ptx = R"(//
// A comment with .entry f(.param .texref t) in it
//
.version 7.0
.target sm_52, texmode_independent
.address_size 64

.const .align 4 .b8 hundred[4] = {100, 0, 0, 0};

.func (.param .b32 groups) count_groups()
{
  .reg .b32 %r<2>;
  mov.b32 %r1, %envreg6;
  st.param.b32 [groups+0], %r1;
  ret;
}

.entry k(
  .param .u64 .ptr .global .align 4 k_param_0,
  .param .u64 .ptr .const .align 4 k_param_1, /* , .param .u8 none ) { */
  .param .align 8 .b8 k_param_2[16],
  .param .u64 k_param_3,
  .param .u64 .ptr .shared .align 4 k_param_4
)
.reqntid 4, 1, 1
{
  .reg .b32 %r<16>;
  .reg .b64 %rd<16>;
  .shared .align 4 .b8 own[16];

  ld.param.u64 %rd1, [k_param_0];
  ld.param.u64 %rd2, [k_param_1];
  ld.param.u32 %r1, [k_param_2+8];
  ld.param.u32 %r2, [k_param_3];
  ld.param.u64 %rd3, [k_param_4];
  mov.u64 %rd4, own;
  mov.u32 %r3, %tid.x;
  mul.wide.u32 %rd5, %r3, 4;
  add.s64 %rd6, %rd2, %rd5;
  ld.const.u32 %r4, [%rd6];
  add.s64 %rd7, %rd3, %rd5;
  st.shared.u32 [%rd7], %r4;
  {
    .param .b32 result;
    call.uni (result), count_groups, ();
    ld.param.b32 %r5, [result+0];
  }
  ld.const.u32 %r6, [hundred];
  mul.lo.s32 %r5, %r5, %r6;
  add.s64 %rd8, %rd4, %rd5;
  st.shared.u32 [%rd8], %r5;
  bar.sync 0;
  sub.s64 %rd9, %rd3, %rd5;
  ld.shared.u32 %r7, [%rd9+12];
  sub.s64 %rd10, %rd4, %rd5;
  ld.shared.u32 %r8, [%rd10+12];
  add.s32 %r7, %r7, %r8;
  add.s32 %r7, %r7, %r1;
  mov.b32 %r12, %envreg9;
  mad.lo.s32 %r7, %r2, %r12, %r7;
  mov.b32 %r9, %envreg3;
  mov.u32 %r10, %ctaid.x;
  mad.lo.s32 %r11, %r10, 4, %r9;
  add.s32 %r11, %r11, %r3;
  mul.wide.u32 %rd11, %r11, 4;
  add.s64 %rd12, %rd1, %rd11;
  st.global.u32 [%rd12], %r7;
  ret;
}
)";

/// This one does `*out = number`, in the manner of nvcc, which does not mark its pointers.
inline constexpr const char* sample_cuda_source =
    "kernel void k(global long* out, long number) { *out = number; }";
inline constexpr const char* sample_cuda_ptx = R"(
.version 7.0
.target sm_52
.address_size 64
.visible .entry k(.param .u64 k_param_0, .param .u64 k_param_1)
{
  .reg .b64 %rd<4>;
  ld.param.u64 %rd1, [k_param_0];
  ld.param.u64 %rd2, [k_param_1];
  cvta.to.global.u64 %rd3, %rd1;
  st.global.u64 [%rd3], %rd2;
  ret;
}
)";

}  // namespace clutch::test
