#include "program/variants/contest.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace clutch {
namespace {

/// A pair is won below this ratio, and clearly won below the next.
constexpr double winning_ratio = 0.985;
constexpr double clear_ratio = 0.9;
constexpr std::size_t clear_pairs = 4;
/// By chance alone, fewer than one challenger in thirty wins all but one of so many.
constexpr std::size_t most_pairs = 8;
/// Nor do more win all the bouts of so many, where a bout is two pairs, one in each order.
constexpr std::size_t most_pairs_in_bouts = 12;

/// Times are noisy if the leader's own differ by this share, on average, from one to the next.
constexpr double noisy_jitter = 0.04;
/// In noise, a duel goes on until the won pairs outnumber the rest by the first of these numbers,
/// or the rest outnumber them by the second, or for the third number of pairs.
constexpr std::ptrdiff_t winning_lead = 8;
constexpr std::ptrdiff_t losing_lead = 4;
constexpr std::size_t most_noisy_pairs = 32;
/// A challenger whose every ratio is above this one loses at once, even in noise.
constexpr double hopeless_ratio = 1.5;

}  // namespace

/// If long and short launches alternate, as when another queue is busy in every other step, each
/// side loses one pair of a bout. Such a challenger may still win by whole bouts. If they come in
/// no order, even a better challenger loses a quarter of its pairs, so it must win most of many.
Contest::Duel::Verdict Contest::Duel::verdict(bool is_noisy) const {
  const auto over = [&](double limit) {
    return std::ranges::count_if(ratios, [&](double ratio) { return ratio >= limit; });
  };
  const auto won_after = [&](std::size_t pairs) {
    return ratios.size() >= pairs ? Verdict::won : Verdict::open;
  };
  if (over(winning_ratio) <= 1) return won_after(over(clear_ratio) == 0 ? clear_pairs : most_pairs);
  if (std::ranges::max(bout_ratios()) < winning_ratio) return won_after(most_pairs_in_bouts);

  const std::ptrdiff_t lead = std::ssize(ratios) - 2 * over(winning_ratio);
  if (lead >= winning_lead) return Verdict::won;
  const bool has_hope = is_noisy && lead > -losing_lead && ratios.size() < most_noisy_pairs &&
                        std::ranges::min(ratios) < hopeless_ratio;
  return has_hope ? Verdict::open : Verdict::lost;
}

std::vector<double> Contest::Duel::bout_ratios() const {
  std::vector<double> means;
  for (std::size_t pair = 0; pair + 1 < ratios.size(); pair += 2) {
    means.push_back(std::sqrt(ratios[pair] * ratios[pair + 1]));
  }
  return means;
}

double Contest::Duel::median() const {
  std::vector<double> sorted = bout_ratios();
  std::ranges::sort(sorted);
  return sorted[(sorted.size() - 1) / 2];
}

bool Contest::has_lost(const Candidate& candidate) const {
  return std::ranges::count(losers_, candidate) != 0;
}

void Contest::begin_round(std::span<const Candidate> challengers, bool sparing) {
  using enum Slot::Runs;
  for (const Candidate& each : challengers) {
    const std::size_t duel = std::ranges::find(duels_, each, &Duel::challenger) - duels_.begin();
    if (duel == duels_.size()) {
      duels_.push_back({each});
      if (each.recipe != leader_.recipe && !sparing) slots_.push_back({duel, warm_up});
    }
    // Most challengers lose their first two pairs.
    const std::size_t played = duels_[duel].ratios.size();
    const std::size_t pairs =
        played == 0 || sparing || played >= most_pairs ? 2 : most_pairs - played;
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      slots_.push_back({duel, pair % 2 == 0 ? leader : challenger});
      slots_.push_back({duel, pair % 2 == 0 ? challenger : leader});
    }
  }
}

Contest::Turn Contest::next_turn() {
  if (dealt_ == slots_.size()) return {leader_};
  const Slot& slot = slots_[dealt_];
  return {slot.runs == Slot::Runs::leader ? leader_ : duels_[slot.duel].challenger, dealt_++};
}

bool Contest::report(std::size_t slot, std::optional<Time> time) {
  slots_[slot].time = time;
  return ++reported_ == slots_.size() && end_round();
}

void Contest::note_leader_time(double for_each_item) {
  const double before = std::exchange(last_leader_time_, for_each_item);
  if (before == 0) return;
  jitter_ += (std::abs(std::log(for_each_item / before)) - jitter_) / ++jitter_samples_;
}

void Contest::score_pairs() {
  for (auto slot = slots_.begin(); slot != slots_.end(); ++slot) {
    if (slot->runs == Slot::Runs::warm_up) continue;
    std::optional<Time> theirs = slot->time;
    std::optional<Time> ours = (++slot)->time;
    if (slot->runs == Slot::Runs::leader) std::swap(ours, theirs);
    double ratio = std::numeric_limits<double>::infinity();
    if (ours && theirs && theirs->nanoseconds > 0) {
      const double to_beat = theirs->nanoseconds * ours->items / theirs->items;
      note_leader_time(theirs->nanoseconds / theirs->items);
      ratio = ours->nanoseconds / to_beat;
      wasted_ += std::max(ours->nanoseconds - to_beat, 0.0);
    }
    duels_[slot->duel].ratios.push_back(ratio);
  }
}

bool Contest::end_round() {
  score_pairs();
  slots_.clear();
  dealt_ = reported_ = 0;

  std::optional<Duel> best;
  for (const Duel& duel : duels_) {
    const Duel::Verdict verdict = duel.verdict(jitter_ > noisy_jitter);
    if (verdict == Duel::Verdict::lost) losers_.push_back(duel.challenger);
    if (verdict == Duel::Verdict::won && (!best || duel.median() < best->median())) best = duel;
  }
  std::erase_if(duels_, [&](const Duel& duel) { return best || has_lost(duel.challenger); });
  if (!best) return false;
  losers_.push_back(leader_);
  leader_ = best->challenger;
  last_leader_time_ = 0;
  speedup_ /= best->median();
  return true;
}

}  // namespace clutch
