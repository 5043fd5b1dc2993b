#include "program/dispatch.h"

#include <algorithm>
#include <utility>

#include "base/align.h"

namespace clutch {

HiddenArguments Dispatch::hidden() const {
  HiddenArguments hidden;
  std::memcpy(&hidden, parameters.data() + code_->info->hidden_offset(), sizeof hidden);
  return hidden;
}

void Dispatch::follow(Choice choice) {
  trial_ = std::move(choice.trial);
  if (choice.shape != Sizes{}) {
    HiddenArguments arguments = hidden();
    for (std::size_t d = 0; d < 3; ++d) {
      arguments.enqueued_local_size[d] = choice.shape[d];
      axes[d] = Axis(arguments.global_size[d], choice.shape[d], module_->device().properties(), d);
      axes[d].round_up();
    }
    put(code_->info->hidden_offset(), arguments);
  }
  if (!choice.module) return;
  const KernelInfo& kernel = *choice.code->info;
  if (kernel.interleaving.groups > 1 && !interleave(kernel)) {
    if (trial_) trial_->forfeit();
    return;
  }
  code_ = choice.code;
  module_ = std::move(choice.module);
}

bool Dispatch::interleave(const KernelInfo& kernel) {
  const auto [copies, along] = kernel.interleaving;
  const DeviceProperties& device = module_->device().properties();
  const std::uint64_t stride = align_up(dynamic_local_size, local_alignment);
  if (axes[along].stretch_count() != 1 ||
      kernel.static_local_size + copies * stride > device.local_memory_size) {
    return false;
  }
  const Axis::Stretch whole = axes[along].stretch(0);
  HiddenArguments arguments = hidden();
  arguments.interleaved_groups = whole.groups;
  arguments.local_stride = stride;
  put(kernel.hidden_offset(), arguments);
  axes[along] =
      Axis(divide_up(whole.groups, copies) * whole.local_size, whole.local_size, device, along);
  dynamic_local_size = copies * stride;
  return true;
}

GridLaunch Dispatch::grid(Axis::Stretch x, Axis::Stretch y, Axis::Stretch z) const {
  return {.function = code_->function.handle,
          .groups = {x.groups, y.groups, z.groups},
          .local_size = {x.local_size, y.local_size, z.local_size},
          .dynamic_local_size = dynamic_local_size,
          .parameters = {parameters.data(), parameters.size()}};
}

std::optional<PlainLaunch> Dispatch::plain() const {
  const auto is_whole = [](const Axis& axis) { return axis.stretch_count() == 1; };
  if (!code_ || trial_ || !std::ranges::all_of(axes, is_whole)) return std::nullopt;
  PlainLaunch whole{grid(axes[0].stretch(0), axes[1].stretch(0), axes[2].stretch(0)), *module_};
  whole.grid.may_start_early = code_->info->may_start_early;
  return whole;
}

void Dispatch::issue(StreamHandle stream) {
  Driver& driver = module_->device().driver();
  auto launch = [&](Axis::Stretch x, Axis::Stretch y, Axis::Stretch z) {
    put(code_->info->hidden_offset() + offsetof(HiddenArguments, group_base),
        Sizes{x.first_group, y.first_group, z.first_group});
    driver.launch(stream, grid(x, y, z));
  };

  if (trial_) trial_->begin(stream);
  const auto& [x, y, z] = axes;
  for (std::uint64_t k = 0; k < z.stretch_count(); ++k) {
    for (std::uint64_t j = 0; j < y.stretch_count(); ++j) {
      for (std::uint64_t i = 0; i < x.stretch_count(); ++i) {
        launch(x.stretch(i), y.stretch(j), z.stretch(k));
      }
    }
  }
  if (trial_) trial_->end(stream);
}

TracedLaunch Dispatch::describe() const {
  const HiddenArguments arguments = hidden();
  const auto used = [&](const auto& sizes) {
    return std::vector<std::uint64_t>(sizes.begin(), sizes.begin() + arguments.work_dim);
  };
  return {.global_size = used(arguments.global_size),
          .local_size = used(arguments.enqueued_local_size),
          .registers = code_->function.limits.registers,
          .stack_bytes = code_->function.limits.private_memory_size,
          .variant = describe_variant(*code_)};
}

}  // namespace clutch
