#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "program/variants/build.h"
#include "program/variants/contest.h"

namespace clutch {

/// What a Search asks to have done once its Chooser's lock is released.
struct Errands {
  std::vector<std::shared_ptr<Build>> to_start;
  /// Their last owner unloads them.
  std::vector<std::shared_ptr<Build>> to_drop;
  /// There is a new choice to remember.
  bool has_news = false;
};

/// What a Search has found, in the form that outlasts the process.
struct Finding {
  Pattern pattern;
  Candidate leader;
  /// Whether every candidate has had its turn.
  bool is_final = false;
};

/// The search for the fastest way to run the launches of one Pattern. A Search first times a few
/// launches. If they take long enough, the Search orders builds and holds a Contest, and in the end
/// keeps only the winner. The Chooser's lock guards every Search.
class Search {
 public:
  struct Turn {
    /// Null for the base code.
    const KernelCode* code = nullptr;
    /// Zeros for the launch's own local size.
    Sizes shape{};
    /// Set if the launch is to be timed and reported.
    std::optional<std::size_t> slot;
    /// False if the launch cannot run as its slot needs, so that its time says nothing.
    bool counts = true;
  };

  /// Each build takes one from `builds_left`, which all of a kernel's searches share.
  Search(const KernelCode& base, Finding start, unsigned& builds_left, Errands& errands);

  const Pattern& pattern() const { return pattern_; }
  Finding finding() const { return {pattern_, contest_.leader(), is_final_}; }
  /// Whether the search has found out anything that would be worth keeping.
  bool has_result() const { return has_result_; }
  /// Whether the pattern's launches would all take the base code as it is, for a while.
  bool is_resting() const;
  bool is_new() const { return launches_ < 2 && !has_result_; }
  /// Whether those launches may soon be given other turns.
  bool is_open() const { return !is_final_ && !is_brief(); }
  /// Whether those launches are worth timing, and so short that the host's delays would spoil that.
  bool is_short() const;

  /// The build that the next turn would want, if it is not ready.
  std::shared_ptr<Build> awaited_build() const;
  /// `launches` is the number of launches that this one stands for. With zero, it is not timed.
  Turn next_turn(const Signature& launch, std::uint64_t launches, Errands& errands);
  void report(std::size_t slot, std::optional<Contest::Time> time, Errands& errands);
  /// Ends the search, which then gets no more launches and ignores the times of running ones.
  void abandon(Errands& errands);

 private:
  bool is_brief() const;
  bool wants_probe();
  void note_probe(std::optional<Contest::Time> time);
  void advance(const Signature& launch, Errands& errands);
  void order(Recipe recipe, Errands& errands);
  bool order_what_is_due(Errands& errands);
  std::vector<Candidate> challengers(const Signature& launch) const;
  void keep_winner(Errands& errands);
  void drop_builds(Errands& errands);
  const KernelCode* code_of(Recipe recipe) const;
  bool can_run(const Candidate& candidate, const Signature& launch) const;

  const KernelCode& base_;
  const Pattern pattern_;
  /// Shorter launches have nothing to gain.
  const double brief_nanoseconds_;
  unsigned& builds_left_;
  Contest contest_;
  std::array<std::shared_ptr<Build>, recipe_count> builds_;
  std::array<bool, recipe_count> was_ordered_{};
  bool is_final_;
  bool has_result_;
  bool is_abandoned_ = false;

  std::uint64_t launches_ = 0;
  /// The time of one launch, or zero if it is not known yet, and the last that was measured.
  double nanoseconds_ = 0;
  double last_probe_ = 0;
  unsigned probes_out_ = 0;
  /// When to time the leader next, in launches and on the host's clock.
  std::uint64_t next_probe_ = 2;
  std::uint64_t no_probe_before_ = 0;
  /// The launch at which a winner must meet the plain code again.
  std::uint64_t next_review_;
  unsigned rounds_ = 0;
  /// The number of builds that were ready when no challenger was left.
  std::optional<std::ptrdiff_t> exhausted_with_;
};

}  // namespace clutch
