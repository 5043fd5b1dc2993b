#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>

#include "base/mutex.h"
#include "program/variants/build.h"

namespace clutch {

/// The builds that take the place of a program's own build. Some serve ranges that the fast variant
/// cannot run. Others know the formats of images and samplers, which the program's own build looks
/// up for each texel. Each build has one kernel, and may get variants from a Chooser. Any thread
/// may use this class, and a launch waits only for a build that it must run.
///
/// A kernel whose results could differ between its builds for images always runs such a build. Any
/// other kernel gets its build in the background, once that is worth the time.
class BaseBuilds {
 public:
  /// As in Specialization.
  using Constants = boost::container::small_vector<std::uint32_t, 16>;

  struct Launch {
    /// The kernel's place in the executable.
    std::size_t kernel;
    Variant variant;
    std::uint64_t group_size;
    Constants constants;
    std::uint64_t items = 0;
    /// Set for a launch in a command buffer, whose code is chosen once for all of its runs.
    bool is_recorded = false;
  };

  explicit BaseBuilds(Module& built) : built_(built) {}

  // The next two throw if a build that the launch must run fails. A later launch tries again.

  /// The build for the launch's variant.
  const KernelCode& for_range(const Launch& launch);
  /// Null if the launch is to use the code that it has.
  const KernelCode* for_images(const Launch& launch);

 private:
  struct Entry {
    Variant variant;
    Constants constants;
    /// A limit on registers, for groups that the usual build cannot run; or zero.
    std::uint32_t max_registers;
    /// Null until launches of this kind have run enough `items`.
    std::shared_ptr<Build> build;
    std::uint64_t items = 0;
  };

  const KernelCode* find(const Launch& launch, bool at_once);
  Build* build_for(const Launch& launch, std::uint32_t max_registers, bool at_once);
  std::shared_ptr<Build> make_build(const Launch& launch, std::uint32_t max_registers) const;

  Module& built_;
  Mutex mutex_;
  /// By kernel. No entry that has a build is ever removed.
  std::map<std::size_t, std::list<Entry>> entries_ CLUTCH_GUARDED_BY(mutex_);
};

}  // namespace clutch
