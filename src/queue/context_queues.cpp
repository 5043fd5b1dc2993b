#include "queue/context_queues.h"

#include <algorithm>

#include "base/align.h"
#include "queue/queue.h"
#include "queue/waiting.h"

namespace clutch {
namespace {

/// Reclaiming a smaller buffer is not worth a fence. Its memory comes back when its queue next
/// retires commands.
constexpr std::uint64_t smallest_worth_a_fence = 256 * kibibyte;

/// Waits for the last event first. It usually ends last, and the others then need no wait.
void wait_for(const std::vector<Ref<Event>>& events) {
  std::for_each(events.rbegin(), events.rend(),
                [](const Ref<Event>& event) { wait_until_ended(*event); });
}

/// Whether drain() should wait for the command, which must be able to end without the application's
/// help. On a stream only the newest command counts, as its end implies the others'.
bool is_running(const Command& command) {
  if (command.stage == Command::Stage::on_stream) {
    return command.serial == command.timeline->newest_serial();
  }
  const bool is_on_host = command.stage == Command::Stage::ready_for_host ||
                          command.stage == Command::Stage::running_on_host;
  return is_on_host && !command.operation->calls_application;
}

}  // namespace

ContextQueues::ContextQueues(Context& context) {
  context.part<ContextMemory>().on_shortage([this] { drain(); });
}

void ContextQueues::add(Queue& queue) {
  {
    const Lock lock(mutex_);
    queues_.insert(&queue);
    find_sole_queue();
  }
  wait_for_early_ends();
}

void ContextQueues::remove(Queue& queue) {
  const Lock lock(mutex_);
  queues_.erase(&queue);
  if (sole_ == &queue) sole_ = nullptr;
  find_sole_queue();
}

void ContextQueues::expose_buffers() {
  {
    const Lock lock(mutex_);
    is_exposed_ = true;
    find_sole_queue();
  }
  wait_for_early_ends();
}

void ContextQueues::find_sole_queue() {
  has_sole_queue_ = queues_.size() == 1 && !is_exposed_;
  if (has_sole_queue_) sole_ = *queues_.begin();
}

void ContextQueues::wait_for_early_ends() {
  const MustNotFail must_not_fail;
  Ref<Queue> former;
  {
    const Lock lock(mutex_);
    if (sole_ && !has_sole_queue_) former = Ref<Queue>::if_alive(*sole_);
  }
  if (former) former->wait_for_early_ends();
}

std::vector<Ref<Queue>> ContextQueues::busy_queues() {
  std::vector<Ref<Queue>> busy;
  const Lock lock(mutex_);
  // Reserve first, so that push_back cannot throw and drop a queue's last reference here. The
  // queue's destructor needs this lock.
  busy.reserve(queues_.size());
  for (Queue* queue : queues_) {
    if (!queue->is_busy()) continue;
    if (Ref<Queue> alive = Ref<Queue>::if_alive(*queue)) busy.push_back(std::move(alive));
  }
  return busy;
}

void ContextQueues::abandon(Buffer& buffer) {
  const bool is_awaited = !buffer.destructor_callbacks().empty();
  if (!is_awaited && buffer.size() < smallest_worth_a_fence) return;
  const MustNotFail must_not_fail;
  for (const Ref<Queue>& queue : busy_queues()) queue->reclaim(is_awaited);
}

void ContextQueues::wait_for_users(const Allocation& allocation) {
  const auto uses_it = [&](const Command& command) {
    bool uses = command.operation->reaches_any_allocation();
    command.operation->visit_buffers([&](const Buffer& buffer, bool /*reads*/, bool /*writes*/) {
      uses |= buffer.allocation() == &allocation;
    });
    return uses;
  };
  std::vector<Ref<Event>> users;
  for (const Ref<Queue>& queue : busy_queues()) queue->observe(uses_it, users);
  wait_for(users);
}

/// Waits for all the commands in flight, so that the memory of released buffers comes back.
void ContextQueues::drain() {
  // Each round may let more commands start. The rounds are limited by the number of commands at the
  // start, so that other threads cannot prolong the wait.
  std::uint64_t rounds = 1;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    std::vector<Ref<Event>> running;
    bool is_active = false;
    for (const Ref<Queue>& queue : busy_queues()) {
      const std::size_t unfinished = queue->observe(is_running, running);
      if (round == 0) rounds += unfinished;
      is_active |= queue->wait_for_retirement();
    }
    if (running.empty() && !is_active) return;
    wait_for(running);
  }
}

}  // namespace clutch
