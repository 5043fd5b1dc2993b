#include "device/cuda/cuda_texture.h"

#include "base/error.h"

namespace clutch::cuda {
namespace {

CUarray_format format_of(const TextureSource& source) {
  if (source.is_floating) return CU_AD_FORMAT_FLOAT;
  return source.channel_size == 1 ? CU_AD_FORMAT_UNSIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT16;
}

class CudaTexture final : public Texture {
 public:
  CudaTexture(const GpuCalls<Api, PrimaryContext>& calls, const TextureSource& source)
      : calls_(calls), api_(calls.api), resets_(calls.driver.resets()), source_(source) {}

  ~CudaTexture() override {
    if (is_destroyed()) return;
    if (object_ != 0) calls_.dispose(api_.tex_object_destroy, object_);
    if (array_) calls_.dispose(api_.array_destroy, array_);
  }

  void build() {
    CUDA_RESOURCE_DESC resource{};
    if (source_.depth == 0) {
      resource.resType = CU_RESOURCE_TYPE_PITCH2D;
      resource.res.pitch2D = {source_.address, format_of(source_), source_.channels,
                              source_.width,   source_.height,     source_.row_pitch};
    } else {
      const CUDA_ARRAY3D_DESCRIPTOR shape{source_.width,      source_.height,   source_.depth,
                                          format_of(source_), source_.channels, 0};
      calls_.call(api_.array_3d_create, &array_, &shape);
      resource.resType = CU_RESOURCE_TYPE_ARRAY;
      resource.res.array.hArray = array_;
    }
    CUDA_TEXTURE_DESC sampling{};
    for (CUaddress_mode& mode : sampling.addressMode) mode = CU_TR_ADDRESS_MODE_CLAMP;
    sampling.filterMode = CU_TR_FILTER_MODE_LINEAR;
    calls_.call(api_.tex_object_create, &object_, &resource, &sampling, nullptr);
  }

  std::uint64_t handle() const override { return object_; }

  void refresh(StreamHandle stream) override {
    require(!is_destroyed(), CL_OUT_OF_RESOURCES, "the texture went with a reset of the device");
    const CUDA_MEMCPY3D copy{
        .srcMemoryType = CU_MEMORYTYPE_DEVICE,
        .srcDevice = source_.address,
        .srcPitch = source_.row_pitch,
        .srcHeight = source_.slice_pitch / source_.row_pitch,
        .dstMemoryType = CU_MEMORYTYPE_ARRAY,
        .dstArray = array_,
        .WidthInBytes = source_.width * source_.channels * source_.channel_size,
        .Height = source_.height,
        .Depth = source_.depth,
    };
    calls_.call(api_.memcpy_3d, &copy, reinterpret_cast<CUstream>(stream));
  }

 private:
  bool is_destroyed() const { return calls_.driver.resets() != resets_; }

  const GpuCalls<Api, PrimaryContext>& calls_;
  const Api& api_;
  const std::uint32_t resets_;
  const TextureSource source_;
  CUarray array_ = nullptr;
  CUtexObject object_ = 0;
};

}  // namespace

std::unique_ptr<Texture> make_texture(const GpuCalls<Api, PrimaryContext>& calls,
                                      const TextureSource& source) {
  const bool aligned = source.address % texture_address_alignment == 0 &&
                       source.row_pitch % texture_pitch_alignment == 0;
  if (source.depth == 0 && !aligned) return nullptr;
  auto texture = std::make_unique<CudaTexture>(calls, source);
  texture->build();
  return texture;
}

}  // namespace clutch::cuda
