#include "device/module_cache.h"

#include <cctype>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/trace.h"
#include "device/device.h"

namespace clutch {
namespace {

/// Whether the PTX declares a global variable, as inline PTX can without the compiler counting it.
/// The compiler's own constant tables are recognised by their lists of values.
bool declares_ptx_variable(std::string_view code) {
  constexpr std::string_view space = ".global";
  for (std::size_t at = code.find(space, 1); at != code.npos; at = code.find(space, at + 1)) {
    const bool is_suffix = std::isalnum(static_cast<unsigned char>(code[at - 1])) != 0;
    if (is_suffix || code.substr(0, at).ends_with(".ptr ")) continue;
    if (code.substr(at, code.find(';', at) - at).find("= {") == code.npos) return true;
  }
  return false;
}

/// Two programs may share a module only if neither could tell. A verbose build never shares,
/// because it needs the driver's log.
bool can_share(const Executable& one, const Executable& other) {
  return one.target.family != TargetFamily::cpu && one.global_variable_size == 0 && !one.verbose &&
         one.variant == other.variant && one.max_registers == other.max_registers &&
         one.optimization_level == other.optimization_level && one.code == other.code &&
         !(one.target.family == TargetFamily::nvptx && declares_ptx_variable(one.code));
}

}  // namespace

DeviceModule::DeviceModule(Device& device, std::shared_ptr<const Executable> executable)
    : device_(device), executable_(std::move(executable)) {}

DeviceModule::~DeviceModule() {
  const MustNotFail must_not_fail;
  // The lease keeps the driver's context until the unload.
  const DeviceLease lease(device_);
  device_.modules().forget(*this);
  if (!handle_) return;
  device_.idle_work().free([lease, handle = handle_](bool) {
    if (!lease.was_reset()) lease.device().driver().unload(handle);
  });
}

Function DeviceModule::function(const KernelInfo& kernel) {
  const std::lock_guard lock(mutex_);
  require(is_valid(), CL_OUT_OF_RESOURCES, "the program's code went with a reset of the device");
  if (!handle_) {
    std::string log;
    load_when_idle(log);
  } else if (device_.properties().loads_lazily && !functions_.contains(kernel.symbol)) {
    // The kernel was not loaded ahead, so its load must wait as a module's does.
    device_.streams().wait_for_work_in_flight();
  }
  return find(kernel);
}

void DeviceModule::load(std::string& log) {
  const TracedScope traced("build", "load");
  handle_ = device_.driver().load(*executable_, log);
}

/// Waits for the work in flight before loading. The driver would wait for the same work, but would
/// stop every other thread's launches meanwhile.
void DeviceModule::load_when_idle(std::string& log) {
  device_.streams().wait_for_work_in_flight();
  load(log);
}

Function DeviceModule::find(const KernelInfo& kernel) {
  const auto known = functions_.find(kernel.symbol);
  if (known != functions_.end()) return known->second;
  const Function found = device_.driver().find_function(handle_, kernel);
  functions_.emplace(kernel.symbol, found);
  return found;
}

bool DeviceModule::load_next_function() {
  const std::lock_guard lock(mutex_);
  if (!is_valid() || next_to_load_ == executable_->kernels.size()) return false;
  if (!handle_) {
    std::string log;
    load(log);
  } else {
    find(executable_->kernels[next_to_load_++]);
  }
  return true;
}

void DeviceModule::invalidate() noexcept {
  const std::lock_guard lock(mutex_);
  is_valid_ = false;
  if (handle_) device_.driver().unload(std::exchange(handle_, nullptr));
}

std::shared_ptr<DeviceModule> ModuleCache::open(const std::shared_ptr<const Executable>& executable,
                                                std::string& log) {
  if (std::shared_ptr<DeviceModule> same = find_same(*executable)) return same;
  // No other thread knows of the module yet, so its lock is not needed.
  const auto module = std::make_shared<DeviceModule>(device_, executable);
  bool is_put_off = false;
  if (device_.streams().is_idle()) {
    module->load(log);
  } else {
    const CodeCheck check = device_.driver().check_code(*executable);
    if (check.release) device_.idle_work().free([release = check.release](bool) { release(); });
    is_put_off = check.is_sound;
    if (!is_put_off) module->load_when_idle(log);
  }
  {
    const std::lock_guard lock(mutex_);
    modules_.emplace(executable->code.size(), Entry{module, module.get()});
  }
  if (device_.properties().is_gpu() && (is_put_off || executable->kernels.size() > 1)) {
    device_.idle_work().prepare([lease = DeviceLease(device_), weak = std::weak_ptr(module)] {
      const std::shared_ptr<DeviceModule> alive = weak.lock();
      return alive && alive->load_next_function();
    });
  }
  return module;
}

std::shared_ptr<DeviceModule> ModuleCache::find_same(const Executable& executable) {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = modules_.equal_range(executable.code.size());
  for (auto each = first; each != last; ++each) {
    const Entry& entry = each->second;
    if (!can_share(executable, *entry.address->executable_)) continue;
    if (std::shared_ptr<DeviceModule> module = entry.module.lock()) return module;
  }
  return nullptr;
}

void ModuleCache::forget(const DeviceModule& module) noexcept {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = modules_.equal_range(module.executable_->code.size());
  for (auto each = first; each != last; ++each) {
    if (each->second.address != &module) continue;
    modules_.erase(each);
    return;
  }
}

void ModuleCache::clear() noexcept {
  // No thread is loading code now. The lock keeps the listed modules from being destroyed.
  const std::lock_guard lock(mutex_);
  for (const auto& [size, entry] : modules_) entry.address->invalidate();
  modules_.clear();
}

}  // namespace clutch
