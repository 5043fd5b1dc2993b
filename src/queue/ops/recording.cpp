#include "queue/ops/recording.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "queue/ops/replay_plan.h"

namespace clutch {
namespace {

/// Graphs that an update has made useless are remade only after this many runs. That keeps their
/// cost small if every update makes them useless.
constexpr std::uint64_t runs_before_new_graphs = 8;
constexpr std::uint64_t most_runs_between_questions = 64;

Choice choice_for(const Operation& operation, std::uint64_t runs) {
  const RecordedLaunch* launch = operation.recorded_launch();
  return launch ? launch->choose(runs) : Choice{};
}

bool is_same_access(const Access& one, const Access& other) {
  return one.buffer == other.buffer && one.range.begin == other.range.begin &&
         one.range.end == other.range.end && one.reads == other.reads && one.writes == other.writes;
}

}  // namespace

class Recording::Replay final : public Operation {
 public:
  explicit Replay(Recording& recording) : recording_(recording), plan_(recording.next_plan()) {
    accesses.assign(recording.accesses_.begin(), recording.accesses_.end());
  }

  Route route(const Situation& /*situation*/) override { return Route::stream; }
  void issue(StreamHandle stream) override {
    const Lock lock(*recording_->issuing_);
    plan_->issue(stream);
  }
  void visit_buffers(const BufferVisitor& visit) const override {
    for (const auto& operation : recording_->operations_) operation->visit_buffers(visit);
  }
  bool reaches_any_allocation() const override {
    return std::ranges::any_of(recording_->operations_, &Operation::reaches_any_allocation);
  }

 private:
  const Ref<Recording> recording_;
  const std::shared_ptr<const ReplayPlan> plan_;
};

Recording::Recording(Device& device, Operations operations, std::shared_ptr<Mutex> issuing)
    : device_(device), operations_(std::move(operations)), issuing_(std::move(issuing)) {
  find_accesses();
  plan_ = make_plan(choose(0), /*lasting=*/true);
}

Recording::Recording(Recording& former, Operations operations)
    : device_(former.device_), operations_(std::move(operations)), issuing_(former.issuing_) {
  std::shared_ptr<const ReplayPlan> plan;
  {
    const Lock lock(former.mutex_);
    plan = former.plan_;
    runs_ = former.runs_;
  }
  ReplayPlan::Steps steps = plan->steps();
  bool has_same_accesses = true;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const std::shared_ptr<Operation>& operation = operations_[index];
    const Operation& old = *former.operations_[index];
    if (operation.get() == &old) continue;
    // Choose again, because the old launch's variant may rely on facts that no longer hold.
    steps[index] = std::make_shared<ReplayPlan::Step>(operation, choice_for(*operation, 0));
    has_same_accesses &= std::ranges::equal(operation->accesses, old.accesses, is_same_access);
  }
  if (has_same_accesses) {
    accesses_ = former.accesses_;
  } else {
    find_accesses();
  }
  {
    const Lock lock(*issuing_);
    plan_ = std::make_shared<ReplayPlan>(*plan, std::move(steps));
  }
  // Remake lost graphs soon, unless the device cannot update graphs. The next update would then
  // waste the new ones too.
  if (plan_->has_lost_graphs() && device_.properties().updates_graphs) {
    runs_.asks_at = std::min(runs_.asks_at, runs_.count + runs_before_new_graphs);
  }
}

Recording::~Recording() = default;

/// Merges the operations' accesses. Everything that any operation reads is brought to the device
/// before the first one runs.
void Recording::find_accesses() {
  std::set<std::tuple<const Storage*, std::uint64_t, std::uint64_t, bool, bool>> seen;
  for (const std::shared_ptr<Operation>& operation : operations_) {
    for (const Access& access : operation->accesses) {
      // Count a write to a read-only object, as only that count shows that the object must be
      // copied back to OpenGL.
      const bool is_counted = access.writes && !access.buffer->kernels_may_write();
      if (!is_counted && !Access::matters(*access.buffer, access.writes)) continue;
      const auto [begin, end] = access.range;
      if (seen.emplace(&access.buffer->storage(), begin, end, access.reads, access.writes).second) {
        accesses_.push_back(access);
      }
    }
  }
}

std::unique_ptr<Operation> Recording::replay() { return std::make_unique<Replay>(*this); }

std::vector<Choice> Recording::choose(std::uint64_t runs) const {
  std::vector<Choice> choices;
  choices.reserve(operations_.size());
  for (const auto& operation : operations_) choices.push_back(choice_for(*operation, runs));
  return choices;
}

std::shared_ptr<const ReplayPlan> Recording::make_plan(std::vector<Choice> choices,
                                                       bool lasting) const {
  ReplayPlan::Steps steps;
  steps.reserve(choices.size());
  for (const std::shared_ptr<Operation>& operation : operations_) {
    steps.push_back(
        std::make_shared<ReplayPlan::Step>(operation, std::move(choices[steps.size()])));
  }
  return std::make_shared<ReplayPlan>(device_.driver(), std::move(steps), lasting);
}

std::shared_ptr<const ReplayPlan> Recording::next_plan() {
  std::shared_ptr<const ReplayPlan> plan;
  std::uint64_t runs = 0;
  {
    const Lock lock(mutex_);
    if (++runs_.count < runs_.asks_at) return plan_;
    plan = plan_;
    runs = runs_.count - std::exchange(runs_.asked_at, runs_.count);
    runs_.asks_at = 2 * runs_.count;
  }
  std::vector<Choice> choices = choose(runs);
  const bool has_trial =
      std::ranges::any_of(choices, [](const Choice& choice) { return bool(choice.trial); });
  const bool is_settled = !has_trial && std::ranges::none_of(choices, &Choice::may_change);
  const bool is_followed = std::ranges::equal(
      plan->steps(), choices,
      [](const auto& step, const Choice& choice) { return step->follows(choice); });
  if (!is_followed || (is_settled && plan->has_lost_graphs())) {
    plan = make_plan(std::move(choices), is_settled);
  }

  // `other` receives the replaced plan, which is then destroyed after the lock is released.
  std::shared_ptr<const ReplayPlan> other = plan;
  const Lock lock(mutex_);
  if (is_settled) {
    plan_.swap(other);
  } else if (is_followed && !has_trial) {
    // The searches are waiting for a build or for more launches, so do not ask again at every run.
    runs_.asks_at = runs_.count + std::min(runs_.count / 16, most_runs_between_questions);
  } else {
    runs_.asks_at = 0;
  }
  return plan;
}

}  // namespace clutch
