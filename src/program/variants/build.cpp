#include "program/variants/build.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/host.h"
#include "base/threads.h"
#include "device/housekeeping.h"

namespace clutch {
namespace {

/// The compilers have the lowest priority, but each takes a hundred megabytes or more.
JobQueue& background_compilers() {
  constexpr unsigned most = 8;
  static JobQueue& queue = *new JobQueue(std::clamp(usable_cores() / 2, 1U, most));
  return queue;
}

std::shared_ptr<const Binary> binary_from(const CompileJob& job, Priority priority) {
  const Compilation compiled = compile(job, priority);
  require(compiled.binary && compiled.binary->contents.native, CL_OUT_OF_RESOURCES,
          "it failed to compile: {}", compiled.log);
  return compiled.binary;
}

}  // namespace

Build::Build(Device& device, CompileJob job, std::shared_ptr<const Binary> input,
             Module::Traits traits)
    : device_(device), job_(std::move(job)), input_(std::move(input)), traits_(std::move(traits)) {}

CompileJob Build::job() const {
  CompileJob whole = job_;
  whole.target = device_.properties().target;
  if (input_) whole.inputs.push_back(input_->bytes);
  return whole;
}

void Build::start() noexcept try {
  if (ready() || is_started_.exchange(true)) return;
  prepare_housekeeping();
  background_compilers().post([build = weak_from_this()] { compile_in_background(build); });
} catch (...) {
  give_up();
}

Module& Build::require() {
  if (Module* module = ready()) return *module;
  const std::lock_guard lock(making_);
  if (!module_) load(binary_from(job(), Priority::normal));
  return *module_;
}

void Build::try_now() noexcept try { require(); } catch (...) {
  give_up();
}

/// The last owner of a Build unloads its code. So this function holds the Build only for moments,
/// and only while the process is not exiting.
void Build::compile_in_background(const std::weak_ptr<Build>& build) {
  const auto with_build = [&](auto step) {
    unless_exiting([&] {
      if (const std::shared_ptr<Build> alive = build.lock()) step(*alive);
    });
  };
  try {
    std::optional<CompileJob> job;
    with_build([&](const Build& alive) { job = alive.job(); });
    if (!job) return;
    job->assembles = true;
    const std::shared_ptr<const Binary> binary = binary_from(*job, Priority::background);
    with_build([&](Build& alive) { alive.load_when_idle(binary); });
  } catch (...) {
    with_build([](Build& alive) { alive.give_up(); });
  }
}

void Build::load_when_idle(std::shared_ptr<const Binary> binary) {
  // The driver would first have to compile anything but machine code.
  const bool is_brief = binary->contents.native && binary->contents.native->is_machine_code();
  auto step = [lease = DeviceLease(device_), build = weak_from_this(), binary = std::move(binary)] {
    const std::shared_ptr<Build> alive = build.lock();
    if (!alive || lease.was_reset()) return false;
    // Whoever else holds the lock is making the same code.
    const std::unique_lock lock(alive->making_, std::try_to_lock);
    try {
      if (lock && !alive->module_) alive->load(binary);
    } catch (...) {
      alive->give_up();
    }
    return false;
  };
  device_.idle_work().prepare(std::move(step),
                              is_brief ? IdleWork::Length::brief : IdleWork::Length::any);
}

/// The caller holds `making_`.
void Build::load(std::shared_ptr<const Binary> binary) {
  std::string log;
  Ref<Module> module = make_ref<Module>(device_, std::move(binary), traits_, log);
  const std::size_t kernels = module->executable().kernels.size();
  clutch::require(kernels > 0, CL_OUT_OF_RESOURCES, "the compiler gave no kernel");
  for (std::size_t index = 0; index < kernels; ++index) module->kernel(index);
  module_ = std::move(module);
  kernel_.store(&module_->kernel(module_->find(job_.specialization.kernel).value_or(0)),
                std::memory_order_release);
}

/// Called while an exception is being handled.
void Build::give_up() noexcept {
  report_exception("making optional code");
  is_started_ = has_failed_ = true;
}

}  // namespace clutch
