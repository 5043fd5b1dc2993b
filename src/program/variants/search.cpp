#include "program/variants/search.h"

#include <algorithm>
#include <utility>

#include "base/host.h"
#include "base/log.h"
#include "base/settings.h"

namespace clutch {
namespace {

/// The slot of a launch that is timed only to learn how long such launches are.
constexpr std::size_t probe_slot = SIZE_MAX;

/// An empty kernel takes up to this long between two fences, so there is nothing to gain.
constexpr double brief_nanoseconds = 8000;
/// An empty kernel takes at least this long. A launch is not empty if it fills an eighth of the
/// device, or if its code is long. Any time beyond this is then its own.
constexpr double least_nanoseconds = 4000;
constexpr std::uint64_t share_of_wide_launch = 8;
constexpr std::size_t long_code_bytes = 4096;
/// Brief launches are timed again this often, in case their work has grown.
constexpr std::uint64_t rest_nanoseconds = 500'000'000;
/// The host's delays, of a few microseconds, are over a percent of a launch that is shorter.
constexpr double short_nanoseconds = 300'000;
/// From this length on, a bad trial matters, and one challenger is tried at a time.
constexpr double long_nanoseconds = 1e6;

/// The device time that starts a search, and what each byte of the kernel's code adds to it. That
/// is about a tenth of what a build takes of an otherwise idle core.
constexpr double worthwhile_nanoseconds = 10e6;
constexpr double nanoseconds_per_byte = 500;
/// The recipes that win less often wait for so many times more.
constexpr double later_recipes = 4;
constexpr std::uint64_t fewest_launches = 4;

/// Trials may waste this share of the device's time, and all that they have saved.
constexpr double wasted_share = 1.0 / 16;
constexpr unsigned most_rounds = 96;
/// A winner meets the plain code again each time that its launches have grown so many times.
constexpr std::uint64_t review_growth = 16;
constexpr std::uint64_t first_review = 1024;

std::size_t index_of(Recipe recipe) { return static_cast<std::size_t>(recipe); }

/// The bytes of code for each of the program's kernels.
std::size_t code_bytes(const KernelCode& base) {
  return base.executable->code.size() / base.executable->kernels.size();
}

double brief_limit(const Pattern& pattern, const KernelCode& base) {
  const DeviceProperties& device = base.module->device().properties();
  const std::uint64_t room = std::uint64_t{device.compute_units} * device.max_items_per_unit;
  const bool has_work = items_in(pattern.example.global_size()) >= room / share_of_wide_launch ||
                        code_bytes(base) >= long_code_bytes;
  return device.is_gpu() && has_work ? least_nanoseconds : brief_nanoseconds;
}

}  // namespace

Search::Search(const KernelCode& base, Finding start, unsigned& builds_left, Errands& errands)
    : base_(base),
      pattern_(std::move(start.pattern)),
      brief_nanoseconds_(brief_limit(pattern_, base)),
      builds_left_(builds_left),
      is_final_(start.is_final),
      has_result_(start.is_final || start.leader != Candidate{}),
      next_review_(first_review) {
  Candidate leader = start.leader;
  const bool is_forced = settings().specializing == Specializing::always;
  if (is_forced && leader.recipe == Recipe::plain) leader.recipe = Recipe::facts;
  order(leader.recipe, errands);
  if (!builds_[index_of(leader.recipe)]) leader.recipe = Recipe::plain;
  contest_ = Contest(leader);
}

bool Search::is_brief() const { return nanoseconds_ != 0 && nanoseconds_ < brief_nanoseconds_; }

bool Search::is_short() const {
  return nanoseconds_ >= brief_nanoseconds_ && nanoseconds_ < short_nanoseconds;
}

bool Search::is_resting() const {
  const bool awaits_times = nanoseconds_ == 0 && probes_out_ > 1;
  return contest_.leader() == Candidate{} && (is_brief() || is_final_ || awaits_times);
}

std::shared_ptr<Build> Search::awaited_build() const {
  const std::shared_ptr<Build>& build = builds_[index_of(contest_.leader().recipe)];
  return build && !build->ready() && !build->has_failed() ? build : nullptr;
}

Search::Turn Search::next_turn(const Signature& launch, std::uint64_t launches, Errands& errands) {
  launches_ += launches;
  Contest::Turn turn{contest_.leader()};
  if (launches > 0) {
    if (!contest_.is_in_round()) advance(launch, errands);
    turn = contest_.next_turn();
    if (!contest_.is_in_round() && wants_probe()) turn.slot = probe_slot;
  }
  // The leader's build may serve a range that its shape does not.
  if (!turn.slot && !can_run(turn.candidate, launch)) turn.candidate.shape = {};
  if (!can_run(turn.candidate, launch)) {
    return {.slot = turn.slot, .counts = turn.slot == probe_slot};
  }
  const bool is_plain = turn.candidate.recipe == Recipe::plain;
  return {is_plain ? nullptr : code_of(turn.candidate.recipe), turn.candidate.shape, turn.slot};
}

/// The second and third launches are timed, and then one in each doubling until trials begin.
bool Search::wants_probe() {
  if (launches_ < next_probe_ || rounds_ > 0 || probes_out_ > (nanoseconds_ == 0 ? 1 : 0)) {
    return false;
  }
  if (is_brief()) {
    const std::uint64_t now = host_nanoseconds();
    if (now < no_probe_before_) return false;
    no_probe_before_ = now + rest_nanoseconds;
  }
  ++probes_out_;
  next_probe_ = nanoseconds_ == 0 || is_brief() ? launches_ + 1 : 2 * launches_;
  return true;
}

/// Noise can only lengthen a time, so the lesser of the last two times counts.
void Search::note_probe(std::optional<Contest::Time> time) {
  --probes_out_;
  if (!time) return;
  const double measured = std::max(time->nanoseconds, 1.0);
  nanoseconds_ = std::min(std::exchange(last_probe_, measured), measured);
  if (is_brief()) no_probe_before_ = host_nanoseconds() + rest_nanoseconds;
}

void Search::report(std::size_t slot, std::optional<Contest::Time> time, Errands& errands) {
  if (slot == probe_slot) return note_probe(time);
  if (is_abandoned_ || !contest_.report(slot, time)) return;
  has_result_ = errands.has_news = true;
  const auto& [recipe, shape] = contest_.leader();
  log(LogLevel::info, "kernel '{}' is {:.2f} times as fast with {}{}", base_.info->name,
      contest_.speedup(), describe_variant(*code_of(recipe)),
      shape == Sizes{} ? "" : format(", in groups of {}x{}x{}", shape[0], shape[1], shape[2]));
}

/// Begins a round if there is a challenger and time to spare, and ends the search if none can come.
void Search::advance(const Signature& launch, Errands& errands) {
  if (nanoseconds_ < brief_nanoseconds_ || launches_ < fewest_launches) return;
  const std::shared_ptr<Build>& leading = builds_[index_of(contest_.leader().recipe)];
  if (leading && leading->has_failed()) contest_ = Contest();
  if (!code_of(contest_.leader().recipe)) return;
  const bool sparing = nanoseconds_ >= long_nanoseconds;

  if (is_final_) {
    if (launches_ < next_review_ || contest_.leader() == Candidate{}) return;
    // The data may have changed since the winner won.
    if (contest_.has_lost({})) {
      contest_.pardon({});
      next_review_ = launches_ * review_growth;
    } else {
      contest_.begin_round(std::array{Candidate{}}, sparing);
    }
    return;
  }

  const bool has_ordered_all = order_what_is_due(errands);
  if (!was_ordered_[index_of(Recipe::facts)]) return;
  const double spent = nanoseconds_ * static_cast<double>(launches_);
  if (contest_.wasted_nanoseconds() > spent * (wasted_share + 1 - 1 / contest_.speedup())) return;

  const auto is_ready = [](const auto& build) { return build && build->ready(); };
  const auto is_coming = [](const auto& build) {
    return build && !build->ready() && !build->has_failed();
  };
  const bool awaits_builds = std::ranges::any_of(builds_, is_coming);
  // A build is likelier to win than a shape, and loses by less.
  if (sparing && awaits_builds) return;
  const bool expects_more = !has_ordered_all || awaits_builds;
  const std::ptrdiff_t ready = std::ranges::count_if(builds_, is_ready);
  if (exhausted_with_ == ready && expects_more) return;

  std::vector<Candidate> next = challengers(launch);
  if (next.empty() || rounds_ == most_rounds) {
    exhausted_with_ = ready;
    if (!expects_more) keep_winner(errands);
    return;
  }
  exhausted_with_.reset();
  ++rounds_;
  if (sparing) next.resize(1);
  contest_.begin_round(next, sparing);
}

void Search::order(Recipe recipe, Errands& errands) {
  if (std::exchange(was_ordered_[index_of(recipe)], true) || builds_left_ == 0) return;
  Module& base = *base_.module;
  const auto facts = facts_for(recipe, pattern_, base_, base.device().properties());
  if (!facts) return;
  --builds_left_;
  std::string label = describe(*facts, *base_.info);
  if (base.label() != Module::Traits{}.label) label = format("{}, {}", base.label(), label);
  builds_[index_of(recipe)] = errands.to_start.emplace_back(std::make_shared<Build>(
      base.device(),
      CompileJob{.action = CompileJob::Action::specialize,
                 .specialization = {.kernel = base_.info->name, .facts = *facts},
                 .assembles = true},
      base.binary(), Module::Traits{.label = std::move(label), .is_base = false}));
}

/// Returns whether no more will be due.
bool Search::order_what_is_due(Errands& errands) {
  const double repaid =
      nanoseconds_ * static_cast<double>(launches_) /
      (worthwhile_nanoseconds + nanoseconds_per_byte * static_cast<double>(code_bytes(base_)));
  if (repaid < 1) return false;
  for (const Recipe recipe : {Recipe::facts, Recipe::roomy, Recipe::by_twos})
    order(recipe, errands);
  if (contest_.leader().recipe == Recipe::by_twos) order(Recipe::by_fours, errands);
  if (repaid < later_recipes) return false;
  for (const Recipe recipe : {Recipe::by_fours, Recipe::unrolled, Recipe::tight})
    order(recipe, errands);
  if (contest_.leader().recipe == Recipe::plain &&
      contest_.has_lost({Recipe::facts, contest_.leader().shape})) {
    order(Recipe::regions, errands);
  }
  return true;
}

/// Other builds in the leader's shape, and then other shapes with the leader's build.
std::vector<Candidate> Search::challengers(const Signature& launch) const {
  const Candidate& leader = contest_.leader();
  std::vector<Candidate> found;
  const auto offer = [&](const Candidate& candidate) {
    if (!contest_.has_lost(candidate) && can_run(candidate, launch)) found.push_back(candidate);
  };
  // Recipes often come to the same code.
  std::vector<FunctionHandle> functions{code_of(leader.recipe)->function.handle};
  for (std::size_t index = 0; index < recipe_count; ++index) {
    const auto recipe = static_cast<Recipe>(index);
    const KernelCode* code = code_of(recipe);
    if (!code || std::ranges::count(functions, code->function.handle) != 0) continue;
    functions.push_back(code->function.handle);
    offer({recipe, leader.shape});
    // A build for a budget of registers cannot run larger groups than it was made for.
    if (!can_run({recipe, leader.shape}, launch)) offer({recipe});
  }
  if (!base_.info->reshapable) return found;
  const Sizes own = launch.local_size();
  for (const Sizes& shape :
       shapes_near(leader.shape == Sizes{} ? own : leader.shape, launch.global_size(), *base_.info,
                   base_.module->device().properties())) {
    offer({leader.recipe, shape == own ? Sizes{} : shape});
  }
  return found;
}

void Search::keep_winner(Errands& errands) {
  is_final_ = has_result_ = errands.has_news = true;
  contest_.pardon({});
  next_review_ = std::max(first_review, launches_ * review_growth);
  std::shared_ptr<Build> winner = std::move(builds_[index_of(contest_.leader().recipe)]);
  drop_builds(errands);
  builds_[index_of(contest_.leader().recipe)] = std::move(winner);
}

void Search::abandon(Errands& errands) {
  is_abandoned_ = true;
  drop_builds(errands);
}

void Search::drop_builds(Errands& errands) {
  for (std::shared_ptr<Build>& build : builds_) {
    if (build) errands.to_drop.push_back(std::move(build));
  }
}

/// Null if there is none, or not yet.
const KernelCode* Search::code_of(Recipe recipe) const {
  if (recipe == Recipe::plain) return &base_;
  const std::shared_ptr<Build>& build = builds_[index_of(recipe)];
  return build ? build->kernel() : nullptr;
}

bool Search::can_run(const Candidate& candidate, const Signature& launch) const {
  const KernelCode* code = code_of(candidate.recipe);
  if (!code) return false;
  const bool is_reshaped = candidate.shape != Sizes{};
  const DeviceProperties& device = base_.module->device().properties();
  if (is_reshaped && !pattern_.has_steady_sizes(Signature::global_at) &&
      !suits(candidate.shape, launch, device)) {
    return false;
  }
  const std::uint64_t group_size = items_in(is_reshaped ? candidate.shape : launch.local_size());
  const FunctionLimits& limits = code->function.limits;
  // Code that needs a larger stack would make the device stop to grow all of them.
  constexpr std::uint64_t usual_stack = 1024;
  const FunctionLimits& usual = base_.function.limits;
  if (group_size > limits.max_group_size ||
      limits.private_memory_size > std::max(usual_stack, usual.private_memory_size)) {
    return false;
  }
  if (!base_.info->reshapable) {
    // The compiler interleaves only groups that cannot wait for each other.
    return code->info->interleaving.groups > 1 ||
           keeps_groups_resident(usual.registers, limits.registers, launch, device);
  }
  return !is_reshaped || covers(candidate.shape, launch.global_size(), *base_.info, device);
}

}  // namespace clutch
