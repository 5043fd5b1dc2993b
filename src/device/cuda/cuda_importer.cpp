#include "device/cuda/cuda_importer.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "base/align.h"
#include "base/error.h"
#include "base/log.h"
#include "device/cuda/cuda_array.h"

namespace clutch::cuda {
namespace {

using Calls = GpuCalls<Api, PrimaryContext>;

bool is_fault(int result) {
  return result >= CUDA_ERROR_ILLEGAL_ADDRESS && result <= CUDA_ERROR_LAUNCH_FAILED;
}

/// The application does not tell OpenCL whether the memory is a dedicated allocation, so CUDA's
/// flag for dedicated memory is not set.
CUDA_EXTERNAL_MEMORY_HANDLE_DESC describe_memory(const Descriptor& file, std::uint64_t size) {
  CUDA_EXTERNAL_MEMORY_HANDLE_DESC source{.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD};
  source.handle.fd = file.number();
  source.size = size;
  return source;
}

class Memory final : public ImportedMemory {
 public:
  explicit Memory(const Calls& calls) : calls_(calls), api_(calls.api) {}

  ~Memory() override {
    if (calls_.driver.resets() != resets_) return;
    if (address_ != 0) calls_.dispose(api_.mem_free, address_);
    if (handle_) calls_.dispose(api_.destroy_external_memory, handle_);
  }

  void import(Descriptor& file, std::uint64_t size) {
    const CUDA_EXTERNAL_MEMORY_HANDLE_DESC source = describe_memory(file, size);
    CUexternalMemory handle = nullptr;
    require_accepted(api_, api_.import_external_memory.symbol,
                     calls_.attempt(api_.import_external_memory, &handle, &source));
    file.release();
    handle_ = handle;
    const CUDA_EXTERNAL_MEMORY_BUFFER_DESC whole{.size = size};
    CUdeviceptr address = 0;
    require_accepted(api_, api_.map_external_memory.symbol,
                     calls_.attempt(api_.map_external_memory, &address, handle_, &whole));
    address_ = address;
  }

  DeviceAddress address() const override { return address_; }

 private:
  const Calls& calls_;
  const Api& api_;
  const std::uint32_t resets_ = calls_.driver.resets();
  CUexternalMemory handle_ = nullptr;
  CUdeviceptr address_ = 0;
};

/// Texels are only copied, so their channels are integers of the right size.
CUDA_ARRAY3D_DESCRIPTOR describe_array(const TiledShape& shape) {
  const std::uint32_t channel_size = shape.texels.texel_size / shape.channels;
  CUarray_format format = CU_AD_FORMAT_UNSIGNED_INT8;
  if (channel_size == 2) format = CU_AD_FORMAT_UNSIGNED_INT16;
  if (channel_size == 4) format = CU_AD_FORMAT_UNSIGNED_INT32;
  // CUDA expects zero for a dimension that the array lacks.
  return {.Width = shape.texels.width,
          .Height = shape.has_height ? shape.texels.height : 0,
          .Depth = shape.has_slices ? shape.texels.slices : 0,
          .Format = format,
          .NumChannels = shape.channels,
          .Flags = shape.is_array ? unsigned{CUDA_ARRAY3D_LAYERED} : 0U};
}

/// NVIDIA's tiles are 64 bytes wide, 8 to 128 rows high, and up to 32 slices deep.
std::uint64_t estimate_size(const TiledShape& shape) {
  const Texels& texels = shape.texels;
  const auto padded = [](std::uint64_t side, std::uint64_t least, std::uint64_t most) {
    return align_up(side, std::clamp(std::bit_ceil(side), least, most));
  };
  return align_up(texels.row_size(), 64) * padded(texels.height, 8, 128) *
         padded(texels.slices, 1, shape.is_array ? 1 : 32);
}

/// CUDA must be given the memory's size, which the application does not tell OpenCL. A size of
/// `enough` holds the image, but may have been rounded up beyond what Vulkan has allocated. So the
/// list goes on with smaller sizes.
std::vector<std::uint64_t> sizes_to_try(const TiledShape& shape, std::uint64_t enough) {
  constexpr std::uint64_t page = 4 * kibibyte;
  constexpr std::uint64_t most_rounding = 2 * mebibyte;
  const std::uint64_t least = shape.texels.row_size() * shape.texels.height * shape.texels.slices;
  std::vector sizes{enough};
  for (std::uint64_t size = align_down(enough - 1, page);
       size >= least && enough - size < most_rounding; size -= page) {
    sizes.push_back(size);
  }
  sizes.push_back(estimate_size(shape));
  return sizes;
}

class TiledMemory final : public ImportedImage {
 public:
  TiledMemory(const Calls& calls, const TiledShape& shape)
      : calls_(calls), api_(calls.api), shape_(shape) {}

  ~TiledMemory() override {
    if (calls_.driver.resets() != resets_) return;
    if (mipmap_) calls_.dispose(api_.mipmap_destroy, mipmap_);
    if (memory_) calls_.dispose(api_.destroy_external_memory, memory_);
    if (model_) calls_.dispose(api_.array_destroy, model_);
  }

  void import(const Descriptor& file, CUdevice device) {
    const std::vector<std::uint64_t> sizes = sizes_to_try(shape_, size_of_array(device));
    auto size = sizes.begin();
    Answer first = try_to_map(file, *size);
    if (first.result == CUDA_ERROR_OUT_OF_MEMORY && calls_.driver.make_room()) {
      first = try_to_map(file, *size);
    }
    Answer last = first;
    while (!mipmap_ && !is_fault(last.result) && size + 1 != sizes.end()) {
      last = try_to_map(file, *++size);
    }
    log(mipmap_ ? LogLevel::debug : LogLevel::info,
        "for a tiled image, {} gave {} with {} bytes, and {} gave {} with {}", first.symbol,
        first.result, sizes.front(), last.symbol, last.result, *size);
    const Answer& cause = mipmap_ || is_fault(last.result) ? last : first;
    require_accepted(api_, cause.symbol, cause.result);
    calls_.call(api_.mipmap_get_level, &array_, mipmap_, 0U);
  }

  void read(StreamHandle stream, DeviceAddress to) override { copy(stream, ArrayIs::source, to); }
  void write(StreamHandle stream, DeviceAddress from) override {
    copy(stream, ArrayIs::destination, from);
  }

 private:
  struct Answer {
    const char* symbol;
    int result;
  };

  /// Learns the size from an array that has no memory behind it. Not every GPU can make such an
  /// array, nor in every shape, and the size is then estimated.
  std::uint64_t size_of_array(CUdevice device) {
    CUDA_ARRAY3D_DESCRIPTOR deferred = describe_array(shape_);
    deferred.Flags |= CUDA_ARRAY3D_DEFERRED_MAPPING;
    CUarray made = nullptr;
    if (api_.array_get_requirements.call &&
        calls_.attempt(api_.array_3d_create, &made, &deferred) == CUDA_SUCCESS) {
      model_ = made;
      CUDA_ARRAY_MEMORY_REQUIREMENTS needed{};
      const int result = calls_.attempt(api_.array_get_requirements, &needed, model_, device);
      if (result == CUDA_SUCCESS && needed.size != 0) return needed.size;
    }
    return align_up(estimate_size(shape_), 64 * kibibyte);
  }

  Answer try_to_map(const Descriptor& file, std::uint64_t size) {
    // A successful import takes ownership of the descriptor, even if the map then fails.
    Descriptor copy = Descriptor::duplicate(file.number());
    const CUDA_EXTERNAL_MEMORY_HANDLE_DESC source = describe_memory(copy, size);
    CUexternalMemory memory = nullptr;
    int result = calls_.attempt_once(api_.import_external_memory, &memory, &source);
    if (result != CUDA_SUCCESS) return {api_.import_external_memory.symbol, result};
    copy.release();
    memory_ = memory;
    const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC levels{.arrayDesc = describe_array(shape_),
                                                           .numLevels = 1};
    CUmipmappedArray mipmap = nullptr;
    result = calls_.attempt_once(api_.map_external_image, &mipmap, memory_, &levels);
    if (result == CUDA_SUCCESS) {
      mipmap_ = mipmap;
    } else {
      calls_.dispose(api_.destroy_external_memory, std::exchange(memory_, nullptr));
    }
    return {api_.map_external_image.symbol, result};
  }

  void copy(StreamHandle stream, ArrayIs role, DeviceAddress linear) const {
    require(calls_.driver.resets() == resets_, CL_OUT_OF_RESOURCES,
            "the image went with a reset of the device");
    const CUDA_MEMCPY3D whole = array_copy(array_, role, linear, shape_.texels);
    calls_.call(api_.memcpy_3d, &whole, reinterpret_cast<CUstream>(stream));
  }

  const Calls& calls_;
  const Api& api_;
  const TiledShape shape_;
  const std::uint32_t resets_ = calls_.driver.resets();
  /// The array that size_of_array() made. It is kept, because destroying an array may wait for
  /// running kernels.
  CUarray model_ = nullptr;
  CUexternalMemory memory_ = nullptr;
  CUmipmappedArray mipmap_ = nullptr;
  /// The first level, which the mipmap owns.
  CUarray array_ = nullptr;
};

}  // namespace

void require_accepted(const Api& api, const char* symbol, int result) {
  if (result == CUDA_ERROR_OUT_OF_MEMORY || is_fault(result)) api.raise(symbol, result);
  require(result == CUDA_SUCCESS, CL_INVALID_VALUE,
          "{} gave {} ({}): the descriptor must be an opaque one from Vulkan on the same GPU, and "
          "memory must be large enough",
          symbol, api.name_of(result), result);
}

std::unique_ptr<ImportedMemory> CudaImporter::import_memory(Descriptor file, std::uint64_t size) {
  auto memory = std::make_unique<Memory>(calls_);
  memory->import(file, size);
  return memory;
}

std::unique_ptr<ImportedImage> CudaImporter::import_image(Descriptor file,
                                                          const TiledShape& shape) {
  auto image = std::make_unique<TiledMemory>(calls_, shape);
  image->import(file, device_);
  return image;
}

}  // namespace clutch::cuda
