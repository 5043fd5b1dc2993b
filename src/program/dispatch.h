#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "base/trace.h"
#include "program/module.h"
#include "program/ndrange.h"
#include "program/variants/chooser.h"

namespace clutch {

/// A run that is one launch and nothing else, and the code that must stay loaded for it.
struct PlainLaunch {
  GridLaunch grid;
  Module& code;
};

/// What a stream is given for one run of a kernel: code, groups and a parameter block. It keeps the
/// code loaded. One thread uses it at a time.
class Dispatch {
 public:
  /// Null for an empty range.
  const KernelCode* code() const { return code_; }
  void set_code(const KernelCode& code) {
    module_ = Ref(code.module);
    code_ = &code;
  }

  template <class T>
  void put(std::size_t offset, const T& value) {
    std::memcpy(parameters.data() + offset, &value, sizeof value);
  }
  /// Takes another build, another shape or a trial. The hidden arguments must be in place.
  void follow(Choice choice);

  /// Gives the stream the launch. This does not wait, compile or allocate, because a queue's lock
  /// is held.
  void issue(StreamHandle stream);
  /// If it has a value, launching that does the same as issue().
  std::optional<PlainLaunch> plain() const;
  TracedLaunch describe() const;

  std::array<Axis, 3> axes;
  std::uint32_t dynamic_local_size = 0;
  boost::container::small_vector<std::byte, 320> parameters;

 private:
  HiddenArguments hidden() const;
  /// Fits the launch to code that runs several groups in each. Returns false if it cannot.
  bool interleave(const KernelInfo& kernel);
  GridLaunch grid(Axis::Stretch x, Axis::Stretch y, Axis::Stretch z) const;

  Ref<Module> module_;
  const KernelCode* code_ = nullptr;
  Ref<Trial> trial_;
};

/// A launch in a command buffer, whose variant may be chosen anew for each run.
struct RecordedLaunch {
  Choice choose(std::uint64_t runs) const {
    return base.code()->chooser->choose(context, signature, runs);
  }

  Context& context;
  Dispatch base;
  Signature signature;
};

}  // namespace clutch
