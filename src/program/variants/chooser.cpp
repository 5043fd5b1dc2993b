#include "program/variants/chooser.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "program/variants/findings.h"

namespace clutch {
namespace {

/// For each kernel's code: the sorts of launches that it tells apart, and the builds that it may
/// ever have.
constexpr std::size_t most_searches = 12;
constexpr unsigned most_builds = 64;
/// The number of launches that go unseen while every search rests. The number is prime, so that it
/// does not keep in step with a cycle of launches.
constexpr std::uint32_t passes_in_a_row = 61;

bool is_forced() { return settings().specializing == Specializing::always; }

}  // namespace

bool Chooser::is_of_use(const KernelInfo& kernel) {
  return settings().specializing != Specializing::never &&
         (kernel.specializable || kernel.reshapable);
}

Chooser::Chooser(const KernelCode& base, const std::string& identity_of_binary)
    : base_(base),
      key_(is_forced() ? "" : findings_key(base, identity_of_binary)),
      builds_left_(most_builds) {
  base_.chooser = this;
  if (key_.empty()) return;
  Errands errands;
  for (Finding& finding : recall_findings(key_)) {
    varying_ |= finding.pattern.varying;
    searches_.push_back(std::make_shared<Search>(base_, std::move(finding), builds_left_, errands));
  }
  run(std::move(errands));
}

Choice Chooser::choose(Context& context, const Signature& launch, std::uint64_t launches) {
  if (is_forced()) await_build(launch);
  Choice choice;
  bool needs_gate = false;
  Errands errands;
  {
    // A turn that has been dealt must be reported.
    const MustNotFail must_not_fail;
    const Lock lock(mutex_);
    std::shared_ptr<Search> search = search_for(launch, errands);
    // The launches that passed unseen were probably like this one.
    if (launches > 0 && passes_ == 0) launches += std::exchange(granted_, 0);
    const Search::Turn turn = search->next_turn(launch, launches, errands);
    choice.code = turn.code;
    if (turn.code) choice.module = *turn.code->module;
    choice.shape = turn.shape;
    choice.may_change = search->is_open() || search->awaited_build();
    const auto is_quiet = [](const std::shared_ptr<Search>& each) {
      return each->is_resting() || each->is_new();
    };
    if (search->is_resting() && std::ranges::all_of(searches_, is_quiet)) {
      passes_ = granted_ = passes_in_a_row;
    }
    if (turn.slot) {
      needs_gate = turn.counts && search->is_short();
      choice.trial =
          make_ref<Trial>(base_, std::move(search), turn, items_in(launch.global_size()));
    }
  }
  run(std::move(errands));
  if (needs_gate) choice.trial->use_gate(context);
  return choice;
}

/// If the build fails, the launch takes the base code.
void Chooser::await_build(const Signature& launch) {
  Errands errands;
  std::shared_ptr<Build> build;
  {
    const Lock lock(mutex_);
    build = search_for(launch, errands)->awaited_build();
  }
  if (build) build->try_now();
  run(std::move(errands));
}

std::shared_ptr<Search> Chooser::search_for(const Signature& launch, Errands& errands) {
  for (const std::shared_ptr<Search>& search : searches_) {
    if (search->pattern().matches(launch)) return search;
  }
  if (searches_.size() >= most_searches) make_room(launch, errands);
  return searches_.emplace_back(
      std::make_shared<Search>(base_, Finding{{launch, varying_}}, builds_left_, errands));
}

/// Some word, such as a step's number, takes too many values. From now on that word is ignored, and
/// the searches that have no result yet start again without it.
void Chooser::make_room(const Signature& launch, Errands& errands) {
  std::vector<const Signature*> examples{&launch};
  for (const std::shared_ptr<Search>& search : searches_) {
    const Signature& example = search->pattern().example;
    if (example.words.size() == launch.words.size()) examples.push_back(&example);
  }
  varying_ |= most_varied_words(examples, varying_);
  auto dropped = std::ranges::stable_partition(searches_, &Search::has_result).begin();
  if (dropped == searches_.end()) {
    std::ranges::rotate(searches_, searches_.begin() + 1);
    --dropped;
  }
  for (auto each = dropped; each != searches_.end(); ++each) (*each)->abandon(errands);
  searches_.erase(dropped, searches_.end());
}

void Chooser::report(Search& search, std::size_t slot, std::optional<Contest::Time> time) {
  Errands errands;
  {
    const HeldLog held_log;
    const Lock lock(mutex_);
    search.report(slot, time, errands);
    if (!search.is_resting()) granted_ -= std::min(granted_, passes_.exchange(0));
  }
  run(std::move(errands));
}

void Chooser::run(Errands errands) {
  errands.to_drop.clear();
  for (const std::shared_ptr<Build>& build : errands.to_start) build->start();
  if (!errands.has_news || key_.empty()) return;
  const MustNotFail must_not_fail;
  std::vector<Finding> findings;
  {
    const Lock lock(mutex_);
    for (const std::shared_ptr<Search>& search : searches_) {
      if (search->has_result()) findings.push_back(search->finding());
    }
  }
  remember_findings(key_, findings);
}

Trial::Trial(const KernelCode& base, std::shared_ptr<Search> search, const Search::Turn& turn,
             std::uint64_t items)
    : chooser_(*base.chooser),
      base_(base.module),
      search_(std::move(search)),
      slot_(turn.slot.value_or(0)),
      counts_(turn.counts),
      items_(items) {}

Trial::~Trial() {
  try {
    const MustNotFail must_not_fail;
    chooser_.report(*search_, slot_, time());
  } catch (...) {
    report_exception("judging a variant");
  }
}

void Trial::begin(StreamHandle stream) {
  if (gate_) gate_->close(stream);
  if (counts_) began_ = base_->device().fences().record(stream, FenceUse::timing);
}

void Trial::end(StreamHandle stream) {
  if (began_) ended_ = base_->device().fences().record(stream, FenceUse::timing);
  if (gate_) gate_->open();
}

std::optional<Contest::Time> Trial::time() const noexcept try {
  if (!ended_ || !ended_->reached()) return std::nullopt;
  return Contest::Time{static_cast<double>(base_->device().clock().duration(*began_, *ended_)),
                       static_cast<double>(items_)};
} catch (...) {
  // The launch has failed, and its command says why.
  return std::nullopt;
}

}  // namespace clutch
