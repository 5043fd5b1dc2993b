// The stand-in libcuda's textures. A kernel's CPU build reads the image itself, so these only check
// their arguments, and count the copies to arrays as any other.

#include <atomic>
#include <cstddef>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "standin/core/machine.h"
#include "standin/core/operations.h"

namespace standin = clutch::standin;

struct CUarray_st {
  CUDA_ARRAY3D_DESCRIPTOR shape;
  std::size_t row_size;
  standin::Address memory;
};

namespace {

std::size_t channel_size(CUarray_format format) {
  if (format == CU_AD_FORMAT_FLOAT) return 4;
  return format == CU_AD_FORMAT_UNSIGNED_INT8 ? 1 : 2;
}

}  // namespace

CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  CUarray_st made{*shape, shape->Width * shape->NumChannels * channel_size(shape->Format), 0};
  const auto result = standin::allocate(&made.memory, made.row_size * shape->Height * shape->Depth);
  if (result == standin::success) *array = new CUarray_st(made);
  return CUresult(result);
}

CUresult cuArrayDestroy(CUarray array) {
  const auto result = standin::free(array->memory);
  delete array;
  return CUresult(result);
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, CUstream stream) {
  const CUarray_st& array = *copy->dstArray;
  if (copy->WidthInBytes != array.row_size || copy->Height != array.shape.Height ||
      copy->Depth != array.shape.Depth || copy->srcHeight < copy->Height) {
    return CUresult(standin::reject("the copy does not have the array's shape"));
  }
  standin::Result result = standin::success;
  for (std::size_t z = 0; z < copy->Depth && result == standin::success; ++z) {
    constexpr int device = standin::Place::current_device;
    result = standin::copy_rows(
        stream, {device, array.memory + z * array.row_size * copy->Height, array.row_size},
        {device, copy->srcDevice + z * copy->srcPitch * copy->srcHeight, copy->srcPitch},
        array.row_size, copy->Height);
  }
  return CUresult(result);
}

CUresult cuTexObjectCreate(CUtexObject* object, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC*, const CUDA_RESOURCE_VIEW_DESC*) {
  const auto& pitched = resource->res.pitch2D;
  if (resource->resType == CU_RESOURCE_TYPE_PITCH2D &&
      (pitched.devPtr % 512 != 0 || pitched.pitchInBytes % 32 != 0)) {
    return CUresult(standin::reject("a texture's memory is not aligned"));
  }
  standin::operate_surely([] { standin::tally("textures"); });
  static std::atomic<CUtexObject> made = 0;
  *object = ++made;
  return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(CUtexObject) { return CUDA_SUCCESS; }
