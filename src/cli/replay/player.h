#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/replay/head_start.h"
#include "cli/replay/programs.h"
#include "cli/replay/selection.h"
#include "cli/replay/staged_launch.h"

namespace clutch::cli {

/// What a Player is asked to do. Times are nanoseconds.
enum class Step : std::uint8_t {
  /// Takes any number of launches, and builds their programs side by side.
  build,
  /// Takes a launch, runs it once, and gives a hash of each memory.
  check,
  /// Takes a launch and a time, repeats it for that long, and gives the number of runs.
  warm,
  /// Takes a launch, runs it a few times, and gives the device's time for each run.
  sample,
  /// The same after its companions.
  time,
  /// Takes a launch, and gives its program's binary as text.
  binary,
  /// Frees all that is on the device.
  clear,
};

struct Message {
  std::vector<std::uint64_t> numbers;
  std::string text;
};

/// Runs launches on one platform. It stages each when it is first named.
class Player {
 public:
  Player(const capture::Folder& folder, const Selection& selection, const OpenPlatform& platform)
      : folder_(folder), selection_(selection), platform_(platform), programs_(folder, platform) {}

  Message take(Step step, const std::vector<std::uint64_t>& numbers);

 private:
  void build(const std::vector<std::uint64_t>& launches);
  std::uint64_t warm(std::size_t launch, std::uint64_t duration);
  std::vector<std::uint64_t> time(std::size_t launch);
  std::vector<std::uint64_t> time_runs(std::size_t launch, std::uint64_t count);
  StagedLaunch& staged(std::size_t launch);
  void enqueue_companions(std::size_t launch);
  void finish() const;

  const capture::Folder& folder_;
  const Selection& selection_;
  const OpenPlatform& platform_;
  Programs programs_;
  std::optional<HeadStart> head_start_;
  /// By their program's name and their own.
  std::map<std::string, Owned<cl_kernel>> kernels_;
  std::map<std::size_t, std::unique_ptr<StagedLaunch>> staged_;
};

}  // namespace clutch::cli
