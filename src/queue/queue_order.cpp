#include "queue/queue_order.h"

#include <iterator>
#include <utility>

namespace clutch {

Command& QueueOrder::append(std::unique_ptr<Command> command) {
  // A failure that is already known does not spread to commands that are enqueued after it.
  const auto follow = [&](const Command& earlier) {
    command->depend_on(*earlier.event, !earlier.event->outcome().failed());
  };
  if (in_order_) {
    if (!current_) current_ = command.get();
  } else {
    if (command->ordering.follows_all) {
      visit_frontier(follow);
    } else if (barrier_) {
      follow(*barrier_);
    }
    if (command->ordering.holds_later) barrier_ = command.get();
  }
  commands_.push_back(*command);
  return *command.release();
}

Command& QueueOrder::insert_before(Command& user, std::unique_ptr<Command> move) {
  if (current_ == &user) current_ = move.get();
  return *commands_.insert(commands_.iterator_to(user), *move.release());
}

void QueueOrder::remove(Command& command, CommandList& ended) {
  if (barrier_ == &command) barrier_ = nullptr;
  ended.splice(ended.end(), commands_, commands_.iterator_to(command));
}

Command* QueueOrder::pass_turn(Command& command) {
  if (current_ != &command) return nullptr;
  const auto next = std::next(commands_.iterator_to(command));
  return current_ = next == commands_.end() ? nullptr : &*next;
}

void QueueOrder::spread_failure(Command& failed) {
  if (failed.failure_reaches) return;
  failed.failure_reaches = &commands_.back();
  if (!current_) return;
  const bool is_issued = failed.stage == Command::Stage::on_stream && current_ != &failed;
  auto next = is_issued ? commands_.iterator_to(*current_) : ++commands_.iterator_to(failed);
  for (; next != commands_.end(); ++next) {
    Command* const reached_before = std::exchange(next->failure_reaches, &commands_.back());
    if (reached_before) {
      next = commands_.iterator_to(*reached_before);
    } else {
      next->fail(failed.outcome.passed_on());
    }
  }
}

}  // namespace clutch
