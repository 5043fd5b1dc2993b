#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "support/catch.h"

namespace clutch::test {

using Random = std::mt19937_64;

/// Calls `trial(random)` with the seeds from 0 to `count`, and then on for as many seconds as
/// FUZZ_SECONDS says. FUZZ_SEED gives another first seed.
template <class Trial>
void fuzz(std::uint64_t count, Trial trial) {
  const auto setting = [](const char* name) {
    const char* text = std::getenv(name);
    return text ? std::stoll(text) : 0;
  };
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(setting("FUZZ_SECONDS"));
  const std::uint64_t first = setting("FUZZ_SEED");
  std::uint64_t seed = first;
  for (; seed < first + count || std::chrono::steady_clock::now() < end; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    trial(random);
  }
  if (setting("FUZZ_SECONDS") > 0) std::cout << seed - first << " trials\n";
}

template <class List>
auto any_of(Random& random, const List& list) {
  return std::begin(list)[random() % std::size(list)];
}

/// A few changes: bytes replaced, cut or repeated, or one of `words` put in.
inline std::string mutated(Random& random, std::string text,
                           const std::vector<std::string>& words) {
  for (std::uint64_t changes = 1 + random() % 4; changes > 0; --changes) {
    const std::size_t at = random() % (text.size() + 1);
    switch (random() % 5) {
      case 0:
        text.replace(at, 1, 1, static_cast<char>(random()));
        break;
      case 1:
        text.erase(at, 1 + random() % 8);
        break;
      case 2:
        text.insert(at, text.substr(random() % (text.size() + 1), random() % 32));
        break;
      case 3:
        text.replace(at, 1, any_of(random, words));
        break;
      default:
        text.insert(at, any_of(random, words));
    }
  }
  return text;
}

}  // namespace clutch::test
