#include "queue/ops/save_launch.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include "base/format.h"
#include "base/nap.h"
#include "program/captured_launch.h"
#include "queue/queue.h"

namespace clutch {
namespace {

/// How long wait_for_saves() waits for earlier commands, while nothing is being saved.
constexpr std::chrono::seconds patience{5};

std::atomic<unsigned> saves_in_progress = 0;

bool waits_for_user_event(Queue& queue) {
  const auto is_unset = [](const Command::Dependency& each) {
    return !each.event->queue() && !each.event->has_ended();
  };
  std::vector<Ref<Event>> gated;
  queue.observe(
      [&](const Command& command) { return std::ranges::any_of(command.dependencies, is_unset); },
      gated);
  return !gated.empty();
}

/// Saves a launch. It is ordered like a read of the launch's buffers, so it sees what the kernel
/// will.
class SaveLaunch final : public Operation {
 public:
  SaveLaunch(CapturedLaunch launch, Device& device, std::string name)
      : launch_(std::move(launch)),
        name_(std::move(name)),
        title_(
            format("a launch of {} in {}", launch_.record().kernel, launch_.record().application)) {
    for (const Ref<Buffer>& buffer : launch_.buffers()) {
      accesses.push_back({buffer, buffer->window(), &device, true, false});
    }
  }

  Route route(const Situation& /*situation*/) override { return Route::host; }
  Description describe() const override { return {"command", "capture"}; }

  void run_on_host() override {
    capture::Recorder& recorder = *capture::Recorder::instance();
    ++saves_in_progress;
    try {
      launch_.save(recorder, name_);
    } catch (...) {
      recorder.leave_out(name_, title_);
    }
    --saves_in_progress;
  }

 private:
  CapturedLaunch launch_;
  const std::string name_;
  const std::string title_;
};

}  // namespace

std::unique_ptr<Operation> capture_launch(const Kernel& kernel, Device& device,
                                          const NDRange& range) noexcept {
  if (std::ranges::count(range.global_size, 0) > 0) return nullptr;
  capture::Recorder& recorder = *capture::Recorder::instance();
  try {
    CapturedLaunch launch(kernel, device, range);
    std::optional<std::string> name = recorder.count(launch.record());
    if (!name) return nullptr;
    return std::make_unique<SaveLaunch>(std::move(launch), device, std::move(*name));
  } catch (...) {
    recorder.leave_out({}, "a launch");
    return nullptr;
  }
}

void wait_for_saves(Event& event) {
  const Goal goal{event, /*is_issue=*/true};
  if (goal.is_met() || waits_for_user_event(*event.queue())) return;
  auto last_progress = std::chrono::steady_clock::now();
  nap_until([&] {
    const auto now = std::chrono::steady_clock::now();
    if (saves_in_progress > 0) last_progress = now;
    return goal.is_met() || now - last_progress > patience;
  });
}

}  // namespace clutch
