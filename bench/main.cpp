#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "rows.h"

namespace bench {
namespace {

struct Options {
  std::string platform;
  unsigned device = 0;
  std::size_t mebibytes = 256;
  std::optional<unsigned> shuffle;
  std::vector<std::string> prefixes;
};

bool selects(const std::string& prefix, const Row& row) { return row.name.starts_with(prefix); }

/// Prints one line, and returns false if the row failed.
bool report(const Row& row, Subject& subject, std::size_t count) {
  std::printf("%-24s", row.name.c_str());
  bool passed = true;
  try {
    std::printf("%10.3f %-5s %s\n", row.measure(subject, count), row.unit, row.description.c_str());
  } catch (const Unsupported&) {
    std::printf("%10s %-5s %s\n", "none", "", row.description.c_str());
  } catch (const std::exception& error) {
    std::printf("%10s %-5s %s\n", "FAILED", "", error.what());
    passed = false;
  }
  std::fflush(stdout);
  return passed;
}

int run(const Options& options, const std::vector<Row>& rows) {
  const auto subject = open_subject(options.platform, options.device);
  std::printf("platform: %s\ndevice:   %s\nmedians by the host's clock; bulk rows move %zu MiB\n\n",
              subject->platform().c_str(), subject->device().c_str(), options.mebibytes);
  bool passed = true;
  for (const Row& row : rows) {
    if (std::ranges::any_of(options.prefixes, [&](auto& prefix) { return selects(prefix, row); })) {
      passed &= report(row, *subject, (options.mebibytes << 20) / sizeof(Word));
    }
  }
  return passed ? 0 : 1;
}

int parse_and_run(int argc, char** argv) {
  std::vector<Row> rows = all_rows();
  std::string names = "Rows:";
  for (const Row& row : rows) names += "\n  " + row.name + ": " + row.description;

  Options options;
  CLI::App app("Times launches, transfers and builds, and checks their results.");
  app.footer(names);
  app.add_option("-p,--platform", options.platform, "Part of the platform's name");
  app.add_option("-d,--device", options.device, "The device's place in its platform");
  app.add_option("-s,--size", options.mebibytes, "MiB in a bulk transfer")
      ->check(CLI::Range(1, 8192))
      ->capture_default_str();
  app.add_option("--shuffle", options.shuffle, "Run the rows in an order drawn from this seed");
  app.add_option("rows", options.prefixes, "Run only the rows whose names start so")
      ->check([&](const std::string& prefix) {
        const bool known =
            std::ranges::any_of(rows, [&](auto& row) { return selects(prefix, row); });
        return known ? "" : "no row starts with " + prefix;
      });
  CLI11_PARSE(app, argc, argv);
  if (options.prefixes.empty()) options.prefixes = {""};
  if (options.shuffle) std::ranges::shuffle(rows, std::mt19937(*options.shuffle));
  return run(options, rows);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
