// The scheduler's rules, on a device that moves only when it is told to.

#include <future>

#include "queue/context_queues.h"
#include "queue/queue.h"
#include "support/catch.h"
#include "support/eventually.h"
#include "unit/fake_driver.h"

namespace clutch::test {
namespace {

/// What a test's operation does, and what has been done with it.
struct Script {
  Route route = Route::stream;
  bool takes_scratch = false;
  bool is_small_upload = false;
  bool can_end_early = false;
  bool fails_to_issue = false;
  /// Each runs if it is set. An operation that has `finish` finishes slowly.
  std::function<void()> finish;
  std::function<void()> destroy;

  std::atomic<unsigned> prepared = 0;
  std::atomic<unsigned> started = 0;
  std::atomic<unsigned> destroyed = 0;
};

class Scripted final : public Operation {
 public:
  Scripted(FakeDriver& driver, Script& script) : driver_(driver), script_(script) {
    takes_scratch = script.takes_scratch;
    is_small_upload = script.is_small_upload;
    needs_finish = bool(script.finish);
  }
  ~Scripted() override {
    if (script_.destroy) script_.destroy();
    ++script_.destroyed;
  }

  Route route(const Situation& situation) override {
    ends_early = script_.can_end_early && situation.may_end_early;
    return takes_scratch && !is_prepared_ ? Route::prepare : script_.route;
  }
  void prepare() override {
    is_prepared_ = true;
    ++script_.prepared;
  }
  void issue(StreamHandle stream) override {
    require(!script_.fails_to_issue, CL_OUT_OF_RESOURCES, "as the test asked");
    driver_.add_step(stream);
    ++script_.started;
  }
  void run_on_host() override { ++script_.started; }
  bool finishes_slowly() const override { return true; }
  void finish() override { script_.finish(); }

 private:
  FakeDriver& driver_;
  Script& script_;
  bool is_prepared_ = false;
};

struct Rig {
  ~Rig() { drain(); }

  /// A device lives as long as the process does.
  static Device& shared_device() {
    static const auto& device = *new Ref(make_ref<Device>(std::make_unique<FakeDriver>()));
    return *device;
  }

  Ref<Queue> make_queue(cl_command_queue_properties flags = 0) {
    return queues.emplace_back(
        make_ref<Queue>(*context, device, flags, std::vector<cl_queue_properties>()));
  }

  Ref<Event> submit(Queue& to, Script& script, std::vector<Event*> after = {},
                    bool wants_event = true) {
    return to.submit({.type = CL_COMMAND_TASK,
                      .operation = std::make_unique<Scripted>(driver, script),
                      .wait_list = after,
                      .wants_event = wants_event});
  }

  bool drain() {
    return eventually([&] {
      driver.run();
      return std::ranges::none_of(queues, &Queue::is_busy);
    });
  }

  Script first;
  Script second;
  Script third;
  Device& device = shared_device();
  FakeDriver& driver = static_cast<FakeDriver&>(device.driver());
  Ref<Context> context =
      make_ref<Context>(std::vector{&device}, std::vector<cl_context_properties>(), nullptr);
  Ref<UserEvent> gate = make_ref<UserEvent>(*context);
  std::vector<Ref<Queue>> queues;
  Ref<Queue> queue = make_queue();
};

TEST_CASE_METHOD(Rig, "A ready command is issued by its enqueue call, with no event or fence") {
  const unsigned fences = driver.fences_recorded;
  for (int turn = 0; turn < 10; ++turn) CHECK(!submit(*queue, first, {}, false));
  CHECK(first.started == 10);
  // The watcher adds one to a stream that stands still.
  CHECK(driver.fences_recorded - fences <= 1);
}

TEST_CASE_METHOD(Rig, "Commands end, and let go of what they hold, though nobody waits") {
  submit(*queue, first, {}, false);
  driver.run();
  CHECK(eventually([&] { return first.destroyed == 1 && !queue->is_busy(); }));
}

TEST_CASE_METHOD(Rig, "A stream gets no work that waits for the host") {
  const Ref<Event> gated = submit(*queue, first, {gate.get()});
  submit(*queue, second);
  submit(*make_queue(), third, {gated.get()});
  CHECK(first.started + second.started + third.started == 0);
  gate->set(CL_COMPLETE);
  CHECK(first.started + second.started + third.started == 3);
}

TEST_CASE_METHOD(Rig, "A dependency on another queue becomes one wait of the stream") {
  const unsigned waits = driver.stream_waits;
  const Ref<Event> earlier = submit(*queue, first);
  const Ref<Event> later = submit(*queue, first);
  const Ref<Event> dependent = submit(*make_queue(), second, {earlier.get(), later.get()});
  CHECK(second.started == 1);
  CHECK(driver.stream_waits - waits == 1);
  driver.run(1);
  CHECK(earlier->query() == CL_COMPLETE);
  CHECK(dependent->query() == CL_SUBMITTED);
}

TEST_CASE_METHOD(Rig, "A command is not seen to end before those that it waited for") {
  const Ref<Event> earlier = submit(*queue, first);
  const Ref<Event> dependent = submit(*make_queue(), second, {earlier.get()});
  driver.run();
  CHECK(dependent->wait() == CL_COMPLETE);
  CHECK(earlier->status() == CL_COMPLETE);
  CHECK(first.destroyed == 1);
}

TEST_CASE_METHOD(Rig, "Host work keeps its place between an in-order queue's other commands") {
  second.route = Route::host;
  submit(*queue, first);
  submit(*queue, second);
  submit(*queue, third);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  CHECK(second.started + third.started == 0);
  driver.run(1);
  REQUIRE(eventually([&] { return third.started == 1; }));
  CHECK(second.destroyed == 1);
}

TEST_CASE_METHOD(Rig, "An event's fence comes before later work, unless both are small uploads") {
  first.is_small_upload = true;
  const unsigned fences = driver.fences_recorded;
  const std::array uploads{submit(*queue, first), submit(*queue, first), submit(*queue, first)};
  const Ref<Event> long_work = submit(*queue, second);
  CHECK(driver.fences_recorded - fences <= 2);
  driver.run(3);
  CHECK(uploads[0]->query() == CL_COMPLETE);
  CHECK(uploads[2]->query() == CL_COMPLETE);
  CHECK(long_work->query() == CL_SUBMITTED);
}

TEST_CASE_METHOD(Rig, "A failure reaches the commands behind it, and later ones start afresh") {
  first.fails_to_issue = true;
  const Ref<Event> failing = submit(*queue, first, {gate.get()});
  const Ref<Event> behind = submit(*queue, second);
  gate->set(CL_COMPLETE);
  CHECK(behind->wait() == dependency_failed);
  CHECK(failing->status() == CL_OUT_OF_RESOURCES);
  CHECK(second.started == 0);

  const Ref<Event> later = submit(*queue, third);
  driver.run();
  CHECK(later->wait() == CL_COMPLETE);
  CHECK_THROWS_AS(queue->finish(), Error);
  CHECK_NOTHROW(queue->finish());
}

TEST_CASE_METHOD(Rig, "A failure reaches past the commands that had failed before") {
  const Ref<UserEvent> other_gate = make_ref<UserEvent>(*context);
  submit(*queue, first, {gate.get()});
  submit(*queue, first, {other_gate.get()});
  other_gate->set(-1);
  const Ref<Event> last = submit(*queue, second);
  gate->set(-1);
  CHECK(last->wait() == dependency_failed);
  CHECK(second.started == 0);
}

TEST_CASE_METHOD(Rig, "Every event shows a failure until the application has looked at one") {
  first.fails_to_issue = true;
  submit(*queue, first, {gate.get()});
  gate->set(CL_COMPLETE);
  const auto run_another = [&] {
    Ref<Event> event = submit(*queue, second);
    REQUIRE(drain());
    return event;
  };
  REQUIRE(drain());
  CHECK(run_another()->status() == dependency_failed);
  CHECK(run_another()->query() == dependency_failed);
  CHECK(run_another()->query() == CL_COMPLETE);
}

TEST_CASE_METHOD(Rig, "A command that finishes slowly holds no lock, and delays no other queue") {
  std::promise<void> entered;
  std::promise<void> released;
  first.finish = [&] {
    entered.set_value();
    released.get_future().wait();
  };
  const Ref<Event> slow = submit(*queue, first);
  driver.run();
  entered.get_future().wait();

  const Ref<Event> behind = submit(*queue, second);
  const Ref<Event> elsewhere = submit(*make_queue(), third);
  CHECK(second.started == 1);
  std::atomic<bool> called = false;
  elsewhere->subscribe(CL_COMPLETE, [&](Event&, cl_int) { called = true; });
  driver.run();
  CHECK(eventually([&] { return called.load(); }));
  CHECK(behind->query() == CL_SUBMITTED);
  released.set_value();
  CHECK(behind->wait() == CL_COMPLETE);
  CHECK(slow->status() == CL_COMPLETE);
}

TEST_CASE_METHOD(Rig, "An operation is destroyed with no lock held, before its end shows") {
  const Ref<Event> event = submit(*queue, first, {gate.get()});
  std::atomic<cl_int> status_then = CL_COMPLETE;
  first.destroy = [&] {
    queue->flush();
    status_then = event->status();
  };
  gate->set(CL_COMPLETE);
  driver.run();
  CHECK(event->wait() == CL_COMPLETE);
  CHECK(status_then == CL_SUBMITTED);
}

TEST_CASE_METHOD(Rig, "A stream is never given so much that its driver would block") {
  const Ref<Queue> own = make_queue(GENERATE(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  const unsigned streams = own->in_order() ? 1 : 8;
  constexpr unsigned count = 10'000;
  for (unsigned turn = 0; turn < count; ++turn) submit(*own, first, {gate.get()}, false);
  gate->set(CL_COMPLETE);
  CHECK(first.started > 0);
  CHECK(first.started < 1000 * streams);
  REQUIRE(drain());
  CHECK(first.started == count);
}

TEST_CASE_METHOD(Rig, "Only a few of a queue's commands hold scratch memory at a time") {
  const Ref<Queue> own = make_queue(GENERATE(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
  first.takes_scratch = true;
  for (int turn = 0; turn < 100; ++turn) submit(*own, first, {}, false);
  CHECK(first.prepared == 4);
  REQUIRE(drain());
  CHECK(first.prepared == 100);
  CHECK(first.started == 100);
}

TEST_CASE_METHOD(Rig, "A write ends early only if nothing that can be seen is ahead of it") {
  first.can_end_early = first.is_small_upload = true;
  CHECK(submit(*queue, first)->status() == CL_COMPLETE);
  CHECK(submit(*queue, first)->status() == CL_COMPLETE);
  CHECK(first.destroyed == 0);
  submit(*queue, second);
  CHECK(submit(*queue, first)->status() == CL_SUBMITTED);
  REQUIRE(drain());
  // What they hold is bounded.
  unsigned early = 0;
  for (int turn = 0; turn < 100; ++turn) early += submit(*queue, first)->has_ended() ? 1 : 0;
  CHECK(early == 16);
}

TEST_CASE_METHOD(Rig, "A finish waits for a write that ends early while it is waiting") {
  first.can_end_early = true;
  const Ref<Event> written = submit(*queue, first, {gate.get()});
  std::future<void> finished = std::async(std::launch::async, [&] { queue->finish(); });
  CHECK(finished.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
  gate->set(CL_COMPLETE);
  CHECK(written->status() == CL_COMPLETE);
  CHECK(finished.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
  driver.run();
  finished.get();
}

TEST_CASE_METHOD(Rig, "Another way to the buffers waits for early writes, and for no later work") {
  first.can_end_early = first.is_small_upload = true;
  CHECK(submit(*queue, first)->status() == CL_COMPLETE);
  submit(*queue, second, {}, false);
  const bool is_queue = GENERATE(true, false);
  std::future<void> opened = std::async(std::launch::async, [&] {
    is_queue ? void(make_queue()) : context->part<ContextQueues>().expose_buffers();
  });
  CHECK(opened.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
  driver.run(1);
  opened.get();
  CHECK(second.destroyed == 0);
  REQUIRE(drain());
  CHECK(submit(*queue, first)->status() == CL_SUBMITTED);
}

TEST_CASE_METHOD(Rig, "A long chain between two queues ends in order, with no recursion") {
  const std::array both{queue, make_queue()};
  std::vector<Ref<Event>> chain{submit(*queue, first, {gate.get()})};
  while (chain.size() < 20'000) {
    chain.push_back(submit(*both[chain.size() % 2], first, {chain.back().get()}));
  }
  gate->set(CL_COMPLETE);
  std::future<cl_int> waiter = std::async(std::launch::async, &Event::wait, chain.back().get());
  REQUIRE(drain());
  CHECK(waiter.get() == CL_COMPLETE);
  CHECK(first.destroyed == chain.size());
}

}  // namespace
}  // namespace clutch::test
