#pragma once

#include <memory>

#include "queue/command.h"

namespace clutch {

/// A queue's unfinished commands, and the order that the queue gives them. It is used under the
/// queue's lock.
///
/// In an in-order queue the commands take turns: a command may start only when all before it are on
/// the stream or have ended. In an out-of-order queue every command has an event, and markers and
/// barriers become dependencies on those events.
class QueueOrder {
 public:
  explicit QueueOrder(bool in_order) : in_order_(in_order) {}

  CommandList& commands() { return commands_; }

  Command& append(std::unique_ptr<Command> command);
  /// Inserts a move before `user`, the command that needs it. `user` must have the turn.
  Command& insert_before(Command& user, std::unique_ptr<Command> move);
  /// Moves a command that has ended to the list `ended`.
  void remove(Command& command, CommandList& ended);

  bool has_turn(const Command& command) const { return !in_order_ || current_ == &command; }
  /// In an in-order queue, the command that has the turn, if any.
  Command* current() const { return current_; }
  /// If the command has the turn, passes the turn to the next command and returns that one. Returns
  /// null if the command did not have the turn, or is the last.
  Command* pass_turn(Command& command);

  /// Fails the commands of an in-order queue that are waiting behind a failed one. Commands that
  /// are enqueued later start afresh.
  void spread_failure(Command& failed);

  /// Visits the commands whose end implies the end of every command in the queue.
  template <class Visit>
  void visit_frontier(Visit visit) {
    for (auto command = commands_.rbegin(); command != commands_.rend(); ++command) {
      visit(*command);
      if (in_order_ || command->ordering.follows_all) break;
    }
  }

 private:
  const bool in_order_;
  /// The commands, in the order in which they were enqueued.
  CommandList commands_;
  Command* current_ = nullptr;
  Command* barrier_ = nullptr;
};

}  // namespace clutch
