#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "program/variants/candidates.h"

namespace clutch {

/// Finds the fastest way to run some launches, by lending the application's own launches to
/// challengers. A Contest knows nothing of devices, and one thread uses it at a time.
///
/// A launch's time may follow its data and its arguments, so a challenger is compared only with the
/// leader's launch just before or after its own, in both orders. A challenger takes the lead only
/// by winning nearly every such pair, or every two pairs together, or most of many pairs if times
/// are noisy. Times come back late, so pairs are planned in rounds.
class Contest {
 public:
  struct Turn {
    Candidate candidate;
    /// Set if the launch is to be timed and reported.
    std::optional<std::size_t> slot;
  };
  struct Time {
    double nanoseconds;
    /// The launches of a pair may differ in size.
    double items;
  };

  explicit Contest(Candidate leader = {}) : leader_(leader) {}

  const Candidate& leader() const { return leader_; }
  /// How many times faster the leader was found to be than the first one.
  double speedup() const { return speedup_; }
  bool is_in_round() const { return !slots_.empty(); }
  bool has_lost(const Candidate& candidate) const;
  /// What trials have taken beyond the leader's time.
  double wasted_nanoseconds() const { return wasted_; }

  /// The challengers must not have lost. In a `sparing` round, each takes as few launches as it
  /// can.
  void begin_round(std::span<const Candidate> challengers, bool sparing);
  Turn next_turn();
  /// A launch that has no time, because it failed or could not run so, counts against the
  /// challenger. Returns whether the round has ended with a new leader.
  bool report(std::size_t slot, std::optional<Time> time);
  /// Lets a candidate that has lost be a challenger again.
  void pardon(const Candidate& candidate) { std::erase(losers_, candidate); }

 private:
  struct Duel {
    enum class Verdict : std::uint8_t { open, won, lost };
    Verdict verdict(bool is_noisy) const;
    /// The geometric mean of each two pairs, which ran in opposite orders.
    std::vector<double> bout_ratios() const;
    double median() const;

    Candidate challenger;
    /// The challenger's time over the leader's, in each pair.
    std::vector<double> ratios;
  };
  struct Slot {
    /// A build's first launch finds every cache cold, and is not counted.
    enum class Runs : std::uint8_t { warm_up, leader, challenger };

    std::size_t duel;
    Runs runs;
    std::optional<Time> time;
  };

  void note_leader_time(double for_each_item);
  void score_pairs();
  bool end_round();

  Candidate leader_;
  double speedup_ = 1;
  double wasted_ = 0;
  /// The mean change from one of the leader's times to the next, as a logarithm of their ratio.
  double jitter_ = 0;
  unsigned jitter_samples_ = 0;
  double last_leader_time_ = 0;
  std::vector<Candidate> losers_;
  /// The duels with the leader that are still open.
  std::vector<Duel> duels_;
  std::vector<Slot> slots_;
  std::size_t dealt_ = 0;
  std::size_t reported_ = 0;
};

}  // namespace clutch
