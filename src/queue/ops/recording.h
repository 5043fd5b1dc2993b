#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "queue/operation.h"

namespace clutch {

class ReplayPlan;

/// Repeatable operations that are issued to a stream as one command. The operations never change:
/// an update makes another Recording, so a run keeps the one that it was enqueued with. Any thread
/// may use a Recording.
///
/// From time to time, the Recording asks each launch for its Choice of build and local size. While
/// the choices keep changing, the launches are issued one by one. Once the choices have settled,
/// the Recording makes its graphs again.
class Recording : public RefCounted {
 public:
  using Operations = std::vector<std::shared_ptr<Operation>>;

  /// Several queues may replay an operation at once, so all the recordings that may contain it
  /// share the lock `issuing`. That lock comes after a queue's.
  Recording(Device& device, Operations operations, std::shared_ptr<Mutex> issuing);
  /// Makes the next version of `former`, with the same number of operations. It shares the former's
  /// graphs, and asks for a new Choice only for the launches that differ.
  Recording(Recording& former, Operations operations);
  ~Recording() override;

  const Operations& operations() const { return operations_; }
  /// Returns an operation that runs all the operations once.
  std::unique_ptr<Operation> replay();

 private:
  class Replay;

  /// The number of runs so far, and the runs at which the choices were last and will next be asked
  /// for.
  struct Runs {
    std::uint64_t count = 0;
    std::uint64_t asked_at = 0;
    std::uint64_t asks_at = 4;
  };

  void find_accesses();
  std::shared_ptr<const ReplayPlan> next_plan();
  /// Returns one Choice for each operation.
  std::vector<Choice> choose(std::uint64_t runs) const;
  std::shared_ptr<const ReplayPlan> make_plan(std::vector<Choice> choices, bool lasting) const;

  Device& device_;
  const Operations operations_;
  const std::shared_ptr<Mutex> issuing_;
  std::vector<Access> accesses_;
  /// A leaf lock.
  Mutex mutex_;
  std::shared_ptr<const ReplayPlan> plan_ CLUTCH_GUARDED_BY(mutex_);
  Runs runs_ CLUTCH_GUARDED_BY(mutex_);
};

}  // namespace clutch
