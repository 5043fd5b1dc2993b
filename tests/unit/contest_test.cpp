#include "program/variants/contest.h"

#include <functional>
#include <random>

#include "support/catch.h"

namespace clutch {
namespace {

constexpr Candidate plain{};
constexpr Candidate with_facts{Recipe::facts};
constexpr Candidate reshaped{Recipe::plain, {8, 32, 1}};

/// The time of the launch with this number, if it runs as the candidate.
using Model = std::function<std::optional<Contest::Time>(const Candidate&, unsigned launch)>;

/// Plays rounds until every candidate but the leader has lost. As on a device, the times come only
/// after all of a round's launches.
Contest play(const std::vector<Candidate>& candidates, const Model& model, bool sparing = false) {
  Contest contest;
  for (unsigned launch = 0; launch < 1000;) {
    std::vector<Candidate> challengers = candidates;
    std::erase_if(challengers, [&](const Candidate& each) {
      return each == contest.leader() || contest.has_lost(each);
    });
    if (challengers.empty()) return contest;
    contest.begin_round(challengers, sparing);
    std::vector<std::pair<std::size_t, std::optional<Contest::Time>>> times;
    for (Contest::Turn turn = contest.next_turn(); turn.slot; turn = contest.next_turn()) {
      times.emplace_back(*turn.slot, model(turn.candidate, launch++));
    }
    for (const auto& [slot, time] : times) contest.report(slot, time);
    REQUIRE(!contest.is_in_round());
  }
  FAIL("the contest did not end");
  return contest;
}

TEST_CASE("A contest finds the fastest candidate, though the launches' work shrinks") {
  const bool sparing = GENERATE(false, true);
  const Contest contest = play(
      {with_facts, reshaped},
      [](const Candidate& candidate, unsigned launch) {
        const double factor = candidate == with_facts ? 0.5 : candidate == reshaped ? 0.8 : 1;
        return Contest::Time{factor * (10'000 - 10 * launch), 1};
      },
      sparing);
  CHECK(contest.leader() == with_facts);
  CHECK(contest.speedup() == Approx(2).epsilon(0.01));
}

TEST_CASE("Launches whose times alternate give no equal candidate the lead") {
  const unsigned phase = GENERATE(0, 1);
  const Contest contest = play({with_facts, reshaped}, [&](const Candidate&, unsigned launch) {
    return Contest::Time{launch % 2 == phase ? 1000.0 : 5000.0, 1};
  });
  CHECK(contest.leader() == plain);
}

TEST_CASE("Launches whose times alternate hide no smaller gain") {
  const unsigned phase = GENERATE(0, 1);
  const Contest contest = play({with_facts}, [&](const Candidate& candidate, unsigned launch) {
    return Contest::Time{(launch % 2 == phase ? 1000 : 1250) * (candidate == plain ? 1 : 0.95), 1};
  });
  CHECK(contest.leader() == with_facts);
  CHECK(contest.speedup() == Approx(1 / 0.95));
}

TEST_CASE("Launches that another queue slows at random hide no smaller gain, and give none") {
  std::mt19937 random(1);
  const auto wins_of = [&](double factor) {
    unsigned wins = 0;
    for (int game = 0; game < 400; ++game) {
      const Contest contest = play({with_facts}, [&](const Candidate& candidate, unsigned) {
        return Contest::Time{(random() % 2 == 0 ? 1000 : 1250) * (candidate == plain ? 1 : factor),
                             1};
      });
      wins += contest.leader() == with_facts ? 1 : 0;
    }
    return wins;
  };
  CHECK(wins_of(0.95) >= 340);
  CHECK(wins_of(1.05) <= 8);
}

TEST_CASE("Noise seldom gives a slower candidate the lead, or denies it to a faster one") {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.05);
  const auto wins_of = [&](double factor) {
    unsigned wins = 0;
    for (int game = 0; game < 200; ++game) {
      const Contest contest = play({with_facts}, [&](const Candidate& candidate, unsigned) {
        return Contest::Time{1000 * noise(random) * (candidate == plain ? 1 : factor), 1};
      });
      wins += contest.leader() == with_facts ? 1 : 0;
    }
    return wins;
  };
  CHECK(wins_of(1.05) <= 1);
  CHECK(wins_of(0.8) >= 195);
}

TEST_CASE("Launches of different sizes are compared by their time for each work-item") {
  const Contest contest = play({with_facts}, [](const Candidate& candidate, unsigned) {
    return candidate == plain ? Contest::Time{1000, 100} : Contest::Time{600, 50};
  });
  CHECK(contest.leader() == plain);
  CHECK(contest.wasted_nanoseconds() == Approx(2 * 100));
}

TEST_CASE("A candidate whose launches have no time loses") {
  const Contest contest = play({with_facts}, [](const Candidate& candidate, unsigned) {
    return candidate == plain ? std::optional(Contest::Time{1000, 1}) : std::nullopt;
  });
  CHECK(contest.has_lost(with_facts));
}

}  // namespace
}  // namespace clutch
