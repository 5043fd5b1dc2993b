#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "device/driver.h"

namespace clutch {

/// A graph that does not keep its kernels' programs loaded. The graph's user and those programs
/// share the WeakGraph, and the first of them to be destroyed drops the graph. Any thread may call
/// it.
class WeakGraph {
 public:
  explicit WeakGraph(std::unique_ptr<LaunchGraph> graph)
      : graph_(std::move(graph)), address_(graph_.get()) {}

  /// Returns null once drop() has finished. The graph stays valid while the caller holds all of its
  /// programs. This never waits, because the caller may hold a queue's lock.
  LaunchGraph* get() const { return address_.load(std::memory_order_acquire); }

  /// Destroys the graph. If another thread is already doing so, this waits for that thread.
  void drop() {
    const std::lock_guard lock(dropping_);
    graph_.reset();
    address_.store(nullptr, std::memory_order_release);
  }

 private:
  std::mutex dropping_;
  std::unique_ptr<LaunchGraph> graph_;
  std::atomic<LaunchGraph*> address_;
};

/// The graphs that launch one program's kernels. The destructor drops them. Any thread may call it.
class DependentGraphs {
 public:
  ~DependentGraphs() {
    for (const std::shared_ptr<WeakGraph>& graph : graphs_) graph->drop();
  }

  void add(const std::shared_ptr<WeakGraph>& graph) {
    const std::lock_guard lock(mutex_);
    if (!graphs_.empty() && graphs_.back() == graph) return;
    std::erase_if(graphs_, [](const std::shared_ptr<WeakGraph>& each) { return !each->get(); });
    graphs_.push_back(graph);
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<WeakGraph>> graphs_;
};

}  // namespace clutch
