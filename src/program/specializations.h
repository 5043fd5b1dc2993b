#pragma once

#include <atomic>
#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "program/device_code.h"

namespace clutch {

/// The builds of a program's kernels for the image formats and samplers that they are used with.
/// The program's own build looks a format up for each texel. Any thread may use it, and a launch
/// waits for no compilation or load but that of a build which it must run.
///
/// A kernel whose results could differ between its builds is specialized for every launch. Any
/// other is specialized once that is worth the time.
class Specializations {
 public:
  /// As in Specialization.
  using Constants = boost::container::small_vector<std::uint32_t, 16>;

  struct Launch {
    /// The kernel's place in the executable.
    std::size_t kernel;
    Constants constants;
    Variant variant;
    std::uint64_t items;
    std::uint64_t group_size;
  };

  Specializations(Device& device, std::shared_ptr<const Binary> binary, const Executable& built);

  /// Null if the launch is to use the program's own build. It may run the compiler. If a build that
  /// the launch must run cannot be made, it throws, and the next launch tries again.
  const KernelCode* find(const Launch& launch);

 private:
  /// One kernel with one set of formats and samplers.
  struct Build {
    Build(const Launch& launch, std::uint32_t register_limit)
        : variant(launch.variant), constants(launch.constants), max_registers(register_limit) {}

    const Variant variant;
    const Constants constants;
    /// A limit on registers, for groups that the usual build cannot run; or zero.
    const std::uint32_t max_registers;
    /// The thread that makes the build holds this, and it guards the next two members.
    std::mutex making;
    std::unique_ptr<Module> module;
    bool failed = false;
    /// Set once the build can be launched.
    std::atomic<const KernelCode*> code = nullptr;
  };

  /// A set of formats and samplers that has no Build yet, and how much it has run.
  struct Candidate {
    Variant variant;
    Constants constants;
    std::uint64_t items = 0;
  };

  struct KernelBuilds {
    /// None is ever removed.
    std::list<Build> builds;
    std::list<Candidate> candidates;
  };

  Build* build_for(const Launch& launch, std::uint32_t max_registers, bool at_once);
  static bool is_worthwhile(KernelBuilds& kernel, const Launch& launch);
  const KernelCode* code_of(Build& build, std::size_t kernel, bool at_once);
  void make(Build& build, const KernelInfo& kernel) const;

  Device& device_;
  std::shared_ptr<const Binary> binary_;
  const Executable& built_;
  /// Guards the lists in `kernels_`, and is held only to search or change them.
  std::mutex mutex_;
  std::vector<KernelBuilds> kernels_;
};

}  // namespace clutch
