#include "device/cuda/cuda_surface_copier.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/align.h"
#include "base/nap.h"

namespace clutch::cuda {
namespace {

/// The number of bytes that one thread copies. The kernel addresses a surface in bytes, whatever
/// the surface's format is.
constexpr std::uint32_t piece_size = 16;

constexpr const char* kernel_ptx = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry clutch_copy_surface(.param .u64 surface, .param .u64 linear, .param .u64 pitch,
                                    .param .u32 row_size, .param .u32 rows, .param .u64 fills) {
  .reg .pred %outside, %fills;
  .reg .b32 %x, %y, %a, %b, %c, %d;
  .reg .b64 %surface, %address, %pitch, %wide;
  mov.u32 %a, %ctaid.x;  mov.u32 %b, %ntid.x;  mov.u32 %c, %tid.x;
  mad.lo.u32 %x, %a, %b, %c;
  mul.lo.u32 %x, %x, 16;
  mov.u32 %a, %ctaid.y;  mov.u32 %b, %ntid.y;  mov.u32 %c, %tid.y;
  mad.lo.u32 %y, %a, %b, %c;
  ld.param.u32 %a, [row_size];
  ld.param.u32 %b, [rows];
  setp.ge.u32 %outside, %x, %a;
  setp.ge.or.u32 %outside, %y, %b, %outside;
  @%outside ret;
  ld.param.u64 %surface, [surface];
  ld.param.u64 %address, [linear];
  ld.param.u64 %pitch, [pitch];
  cvt.u64.u32 %wide, %y;
  mad.lo.u64 %address, %wide, %pitch, %address;
  cvt.u64.u32 %wide, %x;
  add.u64 %address, %address, %wide;
  ld.param.u64 %wide, [fills];
  setp.ne.u64 %fills, %wide, 0;
  @%fills bra fill;
  suld.b.2d.v4.b32.zero {%a, %b, %c, %d}, [%surface, {%x, %y}];
  st.global.v4.b32 [%address], {%a, %b, %c, %d};
  ret;
fill:
  ld.global.v4.b32 {%a, %b, %c, %d}, [%address];
  sust.b.2d.v4.b32.zero [%surface, {%x, %y}], {%a, %b, %c, %d};
  ret;
}
)";

struct Parameters {
  CUsurfObject surface;
  DeviceAddress linear;
  std::uint64_t pitch;
  std::uint32_t row_size;
  std::uint32_t rows;
  std::uint64_t fills_surface;
};

}  // namespace

bool SurfaceCopier::suits(const Api& api, const Texels& texels) {
  return api.has_surfaces && texels.slices == 1 && texels.height > 1 &&
         texels.row_size() % piece_size == 0 && texels.row_pitch % piece_size == 0 &&
         texels.row_size() * texels.height >= mebibyte;
}

SurfaceKernel::SurfaceKernel(const GpuCalls<Api, PrimaryContext>& calls)
    : calls_(calls), resets_(calls.driver.resets()) {
  const Api& api = calls.api;
  calls.call_once(api.module_load_data, &module_, kernel_ptx, 0U, nullptr, nullptr);
  try {
    calls.call_once(api.module_get_function, &function_, module_, "clutch_copy_surface");
  } catch (...) {
    calls.dispose(api.module_unload, module_);
    throw;
  }
}

SurfaceKernel::~SurfaceKernel() {
  if (!is_lost()) calls_.dispose(calls_.api.module_unload, module_);
}

SurfaceCopier::SurfaceCopier(const GpuCalls<Api, PrimaryContext>& calls,
                             std::shared_ptr<const SurfaceKernel> kernel, const Texels& texels)
    : calls_(calls), api_(calls.api), texels_(texels), kernel_(std::move(kernel)) {}

SurfaceCopier::~SurfaceCopier() {
  if (kernel_->is_lost()) return;
  for (const Copy& copy : copies_) {
    if (copy.surface != 0) calls_.dispose(api_.surface_destroy, copy.surface);
    if (copy.end) calls_.dispose(api_.event_destroy, copy.end);
  }
}

SurfaceCopier::Copy& SurfaceCopier::next_copy() {
  // A copy that failed before its end was recorded stays, in case its kernel is running.
  const auto oldest = std::ranges::find(copies_, true, &Copy::is_recorded);
  if (oldest == copies_.end() ||
      calls_.attempt_once(api_.event_query, oldest->end) != CUDA_SUCCESS) {
    Copy& made = copies_.emplace_back();
    calls_.call_once(api_.event_create, &made.end, unsigned{CU_EVENT_DISABLE_TIMING});
    return made;
  }
  std::rotate(oldest, oldest + 1, copies_.end());
  Copy& ended = copies_.back();
  ended.is_recorded = false;
  calls_.dispose(api_.surface_destroy, std::exchange(ended.surface, 0));
  return ended;
}

bool SurfaceCopier::copy(CUstream stream, CUarray array, ArrayIs role, DeviceAddress linear) {
  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_ARRAY};
  resource.res.array.hArray = array;
  CUsurfObject surface = 0;
  if (linear % piece_size != 0 ||
      calls_.attempt_once(api_.surface_create, &surface, &resource) != CUDA_SUCCESS) {
    return false;
  }
  const Lock lock(mutex_);
  Copy* copy = nullptr;
  try {
    copy = &next_copy();
  } catch (...) {
    calls_.dispose(api_.surface_destroy, surface);
    throw;
  }
  copy->surface = surface;

  Parameters parameters{surface,
                        linear,
                        texels_.row_pitch,
                        static_cast<std::uint32_t>(texels_.row_size()),
                        static_cast<std::uint32_t>(texels_.height),
                        role == ArrayIs::destination};
  std::size_t size = sizeof parameters;
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &parameters,
                             CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  // With this block shape, a warp covers whole sectors of both the array's tiles and
  // the linear rows.
  constexpr std::uint32_t across = 8;
  constexpr std::uint32_t down = 32;
  calls_.call_once(api_.launch_kernel, kernel_->function(),
                   (parameters.row_size / piece_size + across - 1) / across,
                   (parameters.rows + down - 1) / down, 1U, across, down, 1U, 0U, stream, nullptr,
                   extra.data());
  calls_.call_once(api_.event_record, copy->end, stream);
  copy->is_recorded = true;
  return true;
}

void SurfaceCopier::wait() {
  nap_until([&] {
    const Lock lock(mutex_);
    return kernel_->is_lost() || std::ranges::none_of(copies_, [&](const Copy& copy) {
             return copy.is_recorded &&
                    calls_.attempt_once(api_.event_query, copy.end) == CUDA_ERROR_NOT_READY;
           });
  });
}

}  // namespace clutch::cuda
