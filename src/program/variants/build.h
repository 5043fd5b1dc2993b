#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "program/module.h"

namespace clutch {

/// Code that Clutch makes of its own accord, after the application's build: every variant of a
/// kernel, and Clutch's own kernels. Any thread may use it.
///
/// Code that a launch can do without is compiled in the background at low priority, and loaded when
/// the device is next idle. Dropping the Build calls off whatever has not begun.
class Build : public std::enable_shared_from_this<Build> {
 public:
  /// `input`, if any, is added to the job's inputs.
  Build(Device& device, CompileJob job, std::shared_ptr<const Binary> input, Module::Traits traits);

  /// Starts making the code in the background, unless that has been done already.
  void start() noexcept;
  /// Makes the code on this thread, unless it is ready. A failure throws, and the next call tries
  /// again.
  Module& require();
  /// Like require(), but a failure is only logged, and is final.
  void try_now() noexcept;

  /// Both return null until the module and all its kernels are loaded. kernel() returns the kernel
  /// that the job names.
  const KernelCode* kernel() const { return kernel_.load(std::memory_order_acquire); }
  Module* ready() const { return kernel() ? module_.get() : nullptr; }
  /// Whether making the code has failed for good.
  bool has_failed() const { return has_failed_.load(std::memory_order_relaxed); }

 private:
  CompileJob job() const;
  static void compile_in_background(const std::weak_ptr<Build>& build);
  void load_when_idle(std::shared_ptr<const Binary> binary);
  void load(std::shared_ptr<const Binary> binary);
  void give_up() noexcept;

  Device& device_;
  const CompileJob job_;
  const std::shared_ptr<const Binary> input_;
  const Module::Traits traits_;
  std::atomic<bool> is_started_ = false;
  std::atomic<bool> has_failed_ = false;
  /// The thread that sets `module_` holds this lock, which delays only launches that need this very
  /// code.
  std::mutex making_;
  Ref<Module> module_;
  std::atomic<const KernelCode*> kernel_ = nullptr;
};

}  // namespace clutch
