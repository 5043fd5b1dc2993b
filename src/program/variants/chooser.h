#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "program/variants/search.h"
#include "program/variants/start_gate.h"

namespace clutch {

/// The timing of one launch for a Chooser. The Trial reports its time when it is destroyed, which
/// happens after the launch has ended.
class Trial : public RefCounted {
 public:
  Trial(const KernelCode& base, std::shared_ptr<Search> search, const Search::Turn& turn,
        std::uint64_t items);
  ~Trial() override;

  /// Keeps the host's work out of the time, if the device can. Call it before begin().
  void use_gate(Context& context) { gate_ = StartGate::find(context, base_->device()); }
  /// The launch cannot run the variant that was to be timed, so the trial counts against that.
  void forfeit() { counts_ = false; }
  /// Call these before and after giving the stream the kernel.
  void begin(StreamHandle stream);
  void end(StreamHandle stream);

 private:
  std::optional<Contest::Time> time() const noexcept;

  Chooser& chooser_;
  /// Keeps the chooser.
  const Ref<Module> base_;
  const std::shared_ptr<Search> search_;
  const std::size_t slot_;
  bool counts_;
  const std::uint64_t items_;
  std::optional<StartGate> gate_;
  Ref<Fence> began_;
  Ref<Fence> ended_;
};

/// How one launch is to run.
struct Choice {
  bool is_base() const { return !code && shape == Sizes{} && !trial; }

  /// Null for the base code.
  const KernelCode* code = nullptr;
  /// Keeps `code`.
  Ref<Module> module;
  /// Zeros for the launch's own local size.
  Sizes shape{};
  /// Set if the launch is to be timed.
  Ref<Trial> trial;
  /// Whether such launches may soon be told something else.
  bool may_change = false;
};

/// Chooses, for each launch of one kernel's code, a variant and a shape that give the same bits
/// sooner. A Chooser sorts the launches by what they have in common, and has a Search for each
/// sort. The code's Module owns the Chooser. Any thread may call it, and no call waits unless
/// CLUTCH_SPECIALIZE is `always`.
class Chooser {
 public:
  static bool is_of_use(const KernelInfo& kernel);

  /// The Chooser starts with what earlier runs found for the binary that has this identity.
  Chooser(const KernelCode& base, const std::string& identity_of_binary);

  /// True if a launch may take the base code without asking, as the launches of brief kernels do.
  bool lets_pass() {
    // A count that loses a step to another thread does no harm.
    const std::uint32_t left = passes_.load(std::memory_order_relaxed);
    if (left != 0) passes_.store(left - 1, std::memory_order_relaxed);
    return left != 0;
  }
  /// `launches` is the number of launches that this one stands for. With zero, it is not timed.
  Choice choose(Context& context, const Signature& launch, std::uint64_t launches);

 private:
  friend class Trial;

  std::shared_ptr<Search> search_for(const Signature& launch, Errands& errands)
      CLUTCH_REQUIRES(mutex_);
  void make_room(const Signature& launch, Errands& errands) CLUTCH_REQUIRES(mutex_);
  void await_build(const Signature& launch);
  void report(Search& search, std::size_t slot, std::optional<Contest::Time> time);
  void run(Errands errands) CLUTCH_EXCLUDES(mutex_);

  KernelCode base_;
  /// Empty if nothing is to be remembered.
  const std::string key_;
  std::atomic<std::uint32_t> passes_ = 0;
  Mutex mutex_;
  /// Oldest first, which are the ones that know most.
  std::vector<std::shared_ptr<Search>> searches_ CLUTCH_GUARDED_BY(mutex_);
  /// The words of a Signature that have taken too many values to sort launches by.
  std::uint64_t varying_ CLUTCH_GUARDED_BY(mutex_) = 0;
  /// What `passes_` was last set to.
  std::uint32_t granted_ CLUTCH_GUARDED_BY(mutex_) = 0;
  unsigned builds_left_ CLUTCH_GUARDED_BY(mutex_);
};

}  // namespace clutch
