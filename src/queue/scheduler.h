#pragma once

#include <CL/cl.h>

#include <atomic>
#include <boost/intrusive/list.hpp>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <unordered_set>

#include "base/callbacks.h"
#include "base/threads.h"
#include "queue/arrivals.h"
#include "queue/event.h"
#include "queue/host_writes.h"
#include "queue/queue.h"

namespace clutch {

struct Submission {
  cl_command_type type;
  std::unique_ptr<Operation> operation;
  std::span<Event* const> wait_list;
  bool wants_event = false;
  bool blocking = false;
};

/// Takes a context's commands from their queues to their end: `context.part<Scheduler>()`.
///
/// A stream only ever receives work that can finish with no further action by the host. A command
/// that is ready is issued at once, on the calling thread; any other is parked with a count of
/// what it waits for. There is no scheduling thread: whoever learns that a command has ended, be it
/// a waiting caller or a background watcher, goes on to issue what that sets free.
///
/// Any thread may call it. The caller keeps the queue or event that it passes alive.
class Scheduler {
 public:
  explicit Scheduler(Context& context);

  /// Throws if the command fails at once, or if it is blocking and fails at all.
  Ref<Event> submit(Queue& queue, Submission submission);
  /// Chains the parts, with no other command between them. The first has the wait list, and the
  /// last one's event covers them all. None may block.
  Ref<Event> submit_as_one(Queue& queue, std::span<Submission> parts);
  /// Ends a user event. Returns false if it had ended already.
  bool end_user_event(Event& event, cl_int status);
  /// The callback runs once, on another thread, when the event reaches or passes `status`.
  void subscribe(Event& event, cl_int status, Event::Callback callback);

  /// Gives the device the launches that were held back to go together.
  void flush(Queue& queue);
  void wait(Event& event);
  /// Waits for what the queue holds. Throws if a command has failed that no call has reported.
  void finish(Queue& queue);
  /// Brings the event's status up to date, without waiting.
  void refresh(Event& event);

  /// An in-order queue's stream, for the application to put work on. No launch is held back from it
  /// afterwards, and later commands follow that work.
  StreamHandle share_stream(Queue& queue);
  /// Waits for the commands enqueued so far that may touch the allocation.
  void wait_for_users(const Allocation& allocation);

  /// The application has let these go, so nobody may ever wait for the commands that hold them.
  void abandon(Queue& queue);
  void abandon(Buffer& buffer);

 private:
  /// Holds the mutex. Before it lets go, it advances the commands that have become ready.
  class Lock {
   public:
    explicit Lock(Scheduler& scheduler);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

    /// Runs `work` with the mutex released, and returns CL_COMPLETE or the code that it threw.
    cl_int released(const char* activity, const std::function<void()>& work);
    /// Returns false if none came for a while.
    bool wait_for_change();

   private:
    void contend();
    void acquired();
    void releasing();

    Scheduler& scheduler_;
    NoCallbacksHere no_callbacks_;
    /// While the mutex is held.
    std::optional<MustNotFail> must_not_fail_;
    std::unique_lock<std::mutex> lock_;
  };

  // scheduler.cpp: from parked to issued, and to the end.
  static Ref<Event> make_command(Queue& queue, Submission& submission);
  void admit(Lock& lock, Event& command, std::span<Event* const> wait_list);
  void accept(Event& command);
  void advance(Event& command);
  bool try_to_start(Event& command);
  bool park(Event& command, Event::Need need);
  static bool meets(const Event& dependency, const Event& command);
  void add_moves(Event& command);
  void add_move(Event& command, const Access& access, Coherence::Move move, std::size_t inherited);
  void issue(Event& command);
  static void wait_for_dependencies(const Event& command, Timeline& timeline);
  void give_to_stream(Event& command, Timeline& timeline);
  void give_to_host(Event& command);
  static void note_writes(const Event& command);
  void fail_with(Event& command, cl_int code);
  static void doom(Event& event, cl_int code);
  void end(Event& event);
  void set_status(Event& event, cl_int status);
  void release_waiters(Event& event);

  // scheduler_sharing.cpp: streams that the application's code uses too.
  void follow_foreign_work(Queue& queue);
  void lend_stream(Event& command);

  // scheduler_waiting.cpp: learning that work has ended.
  void advance_ready() noexcept;
  void wait(Lock& lock, Event& event);
  void wait_through(Lock& lock, Timeline& timeline, std::uint64_t serial);
  void run_on_host(Lock& lock, Event& command);
  void run_with_stream(Lock& lock, Event& command);
  void watch(Event& command);
  void follow(Timeline& timeline);
  void start_flusher(Timeline& timeline);
  void flush_stragglers(Timeline& timeline);
  void poll(Queue& queue);
  void poll(Timeline& timeline, std::uint64_t fenced_serial = 0);
  void retire(Timeline& timeline, std::uint64_t serial, cl_int outcome);
  void conclude(Event& command, Timeline& timeline);
  void drain();
  std::vector<Ref<Event>> newest_in_flight();

  Context& context_;
  std::mutex mutex_;
  std::atomic<std::thread::id> owner_;
  std::condition_variable changed_;
  unsigned sleepers_ = 0;
  bool has_news_ = false;

  /// Parked commands whose count has reached zero. A list, as chains are too long for recursion.
  std::deque<Ref<Event>> ready_;
  boost::intrusive::list<Timeline, boost::intrusive::constant_time_size<false>> busy_timelines_;
  boost::intrusive::list<Queue, boost::intrusive::constant_time_size<false>> busy_queues_;
  /// Those that are ready for a host thread or on one.
  std::unordered_set<Event*> host_commands_;
  std::uint64_t issued_ = 0;
  std::uint64_t unfinished_ = 0;
  Arrivals arrivals_;
  HostWrites host_writes_;
  /// Each abandoned buffer with destructor callbacks shares this, and all work is watched
  /// meanwhile.
  const std::shared_ptr<void> awaited_releases_ = std::make_shared<int>();

  JobQueue host_work_{4};
  JobQueue callbacks_{1};
};

}  // namespace clutch
