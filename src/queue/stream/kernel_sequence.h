#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "program/kernel_launch.h"

namespace clutch {

/// A launch with its own copy of the parameters. The launch does not keep its module alive, so
/// code() is valid only while the launch's command lives.
class KeptLaunch {
 public:
  explicit KeptLaunch(const PlainLaunch& launch);

  Module& code() const { return *code_; }
  /// Modules with the same code share their function handles, but destroying a module destroys the
  /// graphs that were made from it. The identity therefore includes the module.
  using Identity = std::pair<FunctionHandle, const Module*>;
  Identity identity() const { return {shape_.function, code_}; }
  GridLaunch grid() const;
  /// Compares the ranges and arguments of two launches, which must be of the same function.
  bool same_as(const KeptLaunch& other) const;

 private:
  Module* code_;
  GridLaunch shape_;
  boost::container::small_vector<std::byte, 192> parameters_;
};

/// A series of kernels that a stream may be given again and again. Once the series has been
/// seen often enough, the sequence makes a graph of it. The sequence does not keep the
/// kernels' programs alive.
class KernelSequence {
 public:
  explicit KernelSequence(std::span<const KeptLaunch> launches);
  ~KernelSequence() { start_over(); }
  KernelSequence(const KernelSequence&) = delete;
  KernelSequence& operator=(const KernelSequence&) = delete;

  bool matches(std::span<const KeptLaunch> launches) const {
    return std::ranges::equal(kernels_, launches, {}, {}, &KeptLaunch::identity);
  }

  /// Updates the graph with these launches' ranges and arguments. If there is no graph yet, the
  /// graph is made once this function has been called `sightings` times.
  void prepare(Driver& driver, std::span<const KeptLaunch> launches, unsigned sightings);
  /// Launches the graph, after a call of prepare(). Returns false, having launched nothing, if
  /// there is no graph or the driver refuses it.
  bool replay(StreamHandle stream);

 private:
  LaunchGraph* live_graph() const { return graph_ ? graph_->get() : nullptr; }
  void start_over() noexcept;

  boost::container::small_vector<KeptLaunch::Identity, 1> kernels_;
  unsigned sightings_ = 0;
  /// The launches that the graph's nodes hold now.
  std::vector<KeptLaunch> launches_;
  std::shared_ptr<WeakGraph> graph_;
};

/// Returns the sequence in `known` that matches these launches, and adds one if there is none. The
/// list keeps the `most` sequences that were seen last, newest first.
template <class Sequence>
Sequence& recognise(std::list<Sequence>& known, std::span<const KeptLaunch> launches,
                    std::size_t most) {
  const auto found =
      std::ranges::find_if(known, [&](const Sequence& each) { return each.matches(launches); });
  if (found != known.end()) {
    known.splice(known.begin(), known, found);
  } else {
    known.emplace_front(launches);
    if (known.size() > most) known.pop_back();
  }
  return known.front();
}

}  // namespace clutch
