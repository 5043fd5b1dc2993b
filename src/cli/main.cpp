// clutch: runs programs on Clutch, and looks after its installation.

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/format.h"
#include "base/settings.h"
#include "cli/doctor.h"
#include "cli/installation.h"
#include "cli/run.h"
#include "program/build_cache.h"

namespace clutch::cli {
namespace {

void print_environment(bool plain) {
  for (const auto& [name, value] : loader_variables()) {
    std::cout << (plain ? format("{}={}\n", name, value)
                        : format("export {}={}\n", name, shell_word(value)));
  }
}

int show_cache(bool clear) {
  if (settings().cache_dir.empty()) {
    std::cout << "There is no cache: CLUTCH_CACHE_DIR turns it off, or there is no home.\n";
    return EXIT_SUCCESS;
  }
  const BuildCache cache(settings().cache_dir);
  if (clear) cache.clear();
  const BuildCache::Usage usage = cache.usage();
  std::cout << format("{}: {} entries, {:.1f} MB\n", settings().cache_dir, usage.entries,
                      static_cast<double>(usage.bytes) / 1e6);
  return clear && usage.entries > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int dispatch(int count, char** words) {
  CLI::App app("An OpenCL driver over CUDA and HIP. See also `man clutch`.", "clutch");
  app.set_version_flag("--version", format("clutch {} ({})", CLUTCH_VERSION, build_id()));
  app.require_subcommand(1);

  RunRequest request;
  CLI::App* running = app.add_subcommand("run", "Run a program with Clutch as its only platform");
  running->add_option("--trace", request.trace_file, "Write a timeline for Perfetto")
      ->type_name("FILE");
  running->add_flag("--summary", request.summary, "Print where the time went");
  running->add_flag("--as-vendor", request.as_vendor,
                    "Give the platform the name of the GPU's vendor");
  running->footer("After the options: -- COMMAND...");

  bool as_json = false;
  CLI::App* checking = app.add_subcommand("doctor", "Check the installation and each device");
  checking->add_flag("--json", as_json, "Print the findings as JSON");

  bool plain = false;
  CLI::App* environment =
      app.add_subcommand("env", "Print the settings that make a shell use Clutch");
  environment->add_flag("--plain", plain, "As NAME=VALUE, for a container's --env-file");

  bool clear = false;
  app.add_subcommand("cache", "Show the cache of built programs")
      ->add_flag("--clear", clear, "Empty it first");

  // The command's own words are not for the parser, which gives some of them a meaning.
  char** const end = words + count;
  char** const mark = std::find(words, end, std::string_view("--"));
  if (mark != end) request.command.assign(mark + 1, end);
  running->callback([&] {
    if (request.command.empty()) throw CLI::RequiredError("-- COMMAND");
  });
  CLI11_PARSE(app, static_cast<int>(mark - words), words);

  if (*running) return run(request);
  if (*checking) return doctor(as_json);
  if (!*environment) return show_cache(clear);
  print_environment(plain);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace clutch::cli

int main(int count, char** words) {
  try {
    return clutch::cli::dispatch(count, words);
  } catch (const std::exception& error) {
    std::cerr << "clutch: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
