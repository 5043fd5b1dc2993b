#include "device/cuda/cuda_properties.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/align.h"
#include "base/format.h"

namespace clutch::cuda {
namespace {

// NVIDIA's OpenCL reports these limits, so programs for these GPUs are tuned to them.
constexpr std::uint32_t reported_group_limit = 256;
constexpr std::uint64_t reported_local_memory_limit = 48 * kibibyte;

}  // namespace

DeviceProperties read_properties(const Api& api, CUdevice device) {
  const auto attribute = [&](CUdevice_attribute name) {
    int value = 0;
    api.check(api.device_get_attribute, &value, name, device);
    return static_cast<std::uint32_t>(value);
  };

  std::array<char, 256> name{};
  api.check(api.device_get_name, name.data(), static_cast<int>(name.size() - 1), device);
  CUuuid uuid{};
  api.check(api.device_get_uuid, &uuid, device);
  std::size_t memory_size = 0;
  api.check(api.device_total_mem, &memory_size, device);

  const NvidiaProperties nvidia{
      .compute_major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
      .compute_minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .registers_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
      .copy_engines = attribute(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
      .kernel_timeout = attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0,
  };
  const bool integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
  const bool has_managed_memory = attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;
  CUmoduleLoadingMode loading = CU_MODULE_EAGER_LOADING;
  if (api.module_get_loading_mode.call) api.module_get_loading_mode.call(&loading);
  return {
      .name = name.data(),
      .vendor = "NVIDIA Corporation",
      .vendor_id = 0x10DE,
      .driver_version = api.release,
      .uuid = std::bit_cast<std::array<std::uint8_t, 16>>(uuid),
      .pci = PciAddress{.domain = attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                        .bus = attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                        .device = attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)},
      .nvidia = nvidia,
      .target = {.family = TargetFamily::nvptx,
                 .processor = format("sm_{}{}", nvidia.compute_major, nvidia.compute_minor),
                 .driver_version = static_cast<std::uint32_t>(api.version)},
      .compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .clock_mhz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
      .simd_width = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      .max_group_size = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .reported_group_limit = reported_group_limit,
      .reported_local_memory_limit = reported_local_memory_limit,
      .max_items_per_unit = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .max_local_size = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                         attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                         attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .max_grid = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      .memory_size = memory_size,
      .local_memory_size =
          std::max(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
      .cache_size = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
      .cache_line_size = 128,
      .max_pitch = attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH),
      .error_correction = attribute(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0,
      .integrated = integrated,
      // A Tegra registers memory only if it is I/O-coherent, and only then caches pinned memory.
      .works_in_host_memory =
          integrated && attribute(CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED) != 0,
      .has_managed_memory = has_managed_memory,
      // CUDA has one address space for the host and its GPUs.
      .mirrors_svm = !has_managed_memory && !integrated,
      .has_atomics_in_host_memory = true,
      .writes_pageable_quickly = true,
      .makes_streams_ahead = true,
      .frees_quietly = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0,
      .loads_lazily = loading == CU_MODULE_LAZY_LOADING,
      .is_exclusive = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) != CU_COMPUTEMODE_DEFAULT,
      .streams_signal_host = api.stream_write_value.call != nullptr,
      .updates_graphs = true,
      // On older drivers and GPUs, a graph may take longer to start than a plain launch.
      .graphs_launch_sooner = api.version >= 13000 && nvidia.compute_major >= 8,
      .has_textures = true,
      .max_texture_3d_side = std::min({attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH),
                                       attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT),
                                       attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH)}),
      // /dev/dxg shows WSL2, where NVIDIA has no Vulkan driver that could export anything.
      .imports_descriptors = api.imports && access("/dev/dxg", F_OK) != 0,
      .timer_resolution_ns = 1000,
  };
}

}  // namespace clutch::cuda
