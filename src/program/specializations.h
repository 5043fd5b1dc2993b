#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "program/device_code.h"

namespace clutch {

/// The builds of a program's kernels for the image formats and samplers that they are much used
/// with. The program's own build looks a format up for each texel. Any thread may use it.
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

  /// Null if the launch is to use the program's own build. The launch that makes a new build
  /// worth its cost runs the compiler.
  const KernelCode* find(const Launch& launch);

 private:
  /// One kernel with one set of formats and samplers.
  struct Use {
    Variant variant;
    Constants constants;
    std::uint64_t items = 0;
    bool tried = false;
    std::shared_ptr<const Executable> executable;
    std::unique_ptr<Module> module;
    /// With fewer registers, for groups that the other cannot run.
    std::unique_ptr<Module> limited;
  };

  Use* use_of(const Launch& launch);
  const KernelCode* code_for(Use& use, const Launch& launch);
  std::shared_ptr<const Executable> compile_for(const Use& use, const KernelInfo& kernel) const;

  Device& device_;
  std::shared_ptr<const Binary> binary_;
  const Executable& built_;
  std::mutex mutex_;
  /// For each kernel.
  std::vector<std::list<Use>> uses_;
};

}  // namespace clutch
