#include "device/hip/hip_properties.h"

#include <array>
#include <cstring>
#include <fstream>
#include <string_view>
#include <vector>

namespace clutch::hip {
namespace {

/// Returns "gfx942" for "gfx942:sramecc+:xnack-". Code that is built without naming those features
/// runs whether they are on or off.
std::string read_gfx_name(const Api& api, int device) {
  std::vector<char> properties(api.properties_layout.size + 1);
  api.check(api.get_device_properties, properties.data(), device);
  const std::string_view full = &properties[api.properties_layout.gfx_name_offset];
  const std::string_view name = full.substr(0, full.find(':'));
  require(name.starts_with("gfx") && name.size() >= 6, CL_DEVICE_NOT_FOUND,
          "its architecture is \"{}\", which is not a gfx name", full);
  return std::string(name);
}

/// Returns zero if sysfs does not show the chip's PCI id.
std::uint32_t read_chip_id(const PciAddress& pci) {
  std::uint32_t id = 0;
  std::ifstream(format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.{}/device", pci.domain, pci.bus,
                       pci.device, pci.function)) >>
      std::hex >> id;
  return id;
}

/// Every card that has no serial number gets the same UUID, "XX". The PCI address is added to tell
/// such cards apart.
Api::Uuid read_uuid(const Api& api, int device, const PciAddress& pci) {
  Api::Uuid uuid{};
  api.check(api.device_get_uuid, &uuid, device);
  if (uuid[0] == 'X') std::memcpy(&uuid[4], &pci, uuid.size() - 4);
  return uuid;
}

}  // namespace

DeviceProperties read_properties(const Api& api, int device) {
  const auto attribute = [&](int name) {
    int value = 0;
    api.check(api.device_get_attribute, &value, name, device);
    return static_cast<std::uint32_t>(value);
  };

  std::array<char, 256> board{};
  api.check(api.device_get_name, board.data(), static_cast<int>(board.size() - 1), device);
  const std::string gfx = read_gfx_name(api, device);
  // After "gfx" come the major version in decimal, and a digit each for the minor and the stepping.
  const std::uint32_t version = std::stoul(gfx.substr(3, gfx.size() - 4));
  const PciAddress pci{attribute(Api::device_pci_domain), attribute(Api::device_pci_bus),
                       attribute(Api::device_pci_device)};

  DeviceProperties properties{
      .name = gfx,
      .vendor = "Advanced Micro Devices, Inc.",
      .vendor_id = 0x1002,
      .driver_version = api.release,
      .uuid = read_uuid(api, device, pci),
      .pci = pci,
      .amd = AmdProperties{.board_name = board.data(),
                           .gfx_major = version / 10,
                           .gfx_minor = version % 10,
                           .chip_id = read_chip_id(pci),
                           .memory_bus_width = attribute(Api::device_memory_bus_width)},
      .target = {.family = TargetFamily::amdgcn, .processor = gfx},
      .compute_units = attribute(Api::device_units),
      .clock_mhz = attribute(Api::device_clock_khz) / 1000,
      .simd_width = attribute(Api::device_wave_size),
      .max_group_size = attribute(Api::device_max_threads_per_block),
      .max_items_per_unit = attribute(Api::device_max_threads_per_unit),
      .max_local_size = {attribute(Api::device_max_block_x), attribute(Api::device_max_block_y),
                         attribute(Api::device_max_block_z)},
      .max_grid = {attribute(Api::device_max_grid_x), attribute(Api::device_max_grid_y),
                   attribute(Api::device_max_grid_z)},
      // A dispatch packet counts work-items, not groups, in 32 bits.
      .max_launch_items = UINT32_MAX,
      .local_memory_size = attribute(Api::device_shared_memory),
      .cache_size = attribute(Api::device_l2_size),
      .cache_line_size = version >= 94 ? 128U : 64U,
      .max_pitch = attribute(Api::device_max_pitch),
      .error_correction = attribute(Api::device_ecc) != 0,
      .integrated = attribute(Api::device_integrated) != 0,
      .has_managed_memory = attribute(Api::device_concurrent_managed) != 0,
      .timer_resolution_ns = 1000,
  };
  api.check(api.device_total_mem, &properties.memory_size, device);
  return properties;
}

}  // namespace clutch::hip
