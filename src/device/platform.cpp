#include "device/platform.h"

#include <algorithm>
#include <array>
#include <exception>
#include <string_view>

#include "base/forks.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/trace.h"
#include "device/backends.h"

namespace clutch {
namespace {

struct Backend {
  std::string_view name;
  Drivers (*find)();
};

Drivers find_cpu_devices() { return make_cpu_devices(settings().cpu_devices.value_or(1)); }

constexpr std::array backends{
#ifdef CLUTCH_WITH_CUDA
    Backend{"cuda", find_cuda_devices},
#endif
#ifdef CLUTCH_WITH_HIP
    Backend{"hip", find_hip_devices},
#endif
    Backend{"cpu", find_cpu_devices},
};

void add_devices(std::string_view name, std::vector<Ref<Device>>& devices) {
  const auto* backend = std::ranges::find(backends, name, &Backend::name);
  if (backend == backends.end()) {
    log(LogLevel::info, "no {} device: this build lacks that back end", name);
    return;
  }
  try {
    for (std::unique_ptr<Driver>& driver : backend->find()) {
      log(LogLevel::info, "{} device: {}", name, driver->properties().name);
      if (driver->properties().is_gpu()) disown_later_forks();
      devices.push_back(make_ref<Device>(std::move(driver)));
    }
  } catch (const std::exception& error) {
    log(LogLevel::info, "no {} device: {}", name, error.what());
  }
}

std::vector<Ref<Device>> list_devices() {
  std::vector<Ref<Device>> devices;
  if (const auto& chosen = settings().backends) {
    for (const std::string& name : *chosen) add_devices(name, devices);
    return devices;
  }
  for (const Backend& backend : backends) {
    const bool wanted = backend.name != "cpu" || devices.empty() || settings().cpu_devices;
    if (wanted) add_devices(backend.name, devices);
  }
  return devices;
}

}  // namespace

Platform::Platform() : Object(object_kind) {
  for (const BadSetting& setting : settings().bad) warn("{}. {}", setting.what, setting.cure);
  start_trace();
}

Platform& Platform::instance() {
  static const Ref<Platform>& platform = *new Ref<Platform>(new Platform);
  return *platform;
}

std::span<const Ref<Device>> Platform::devices() {
  std::call_once(listed_, [this] { devices_ = list_devices(); });
  return devices_;
}

}  // namespace clutch
