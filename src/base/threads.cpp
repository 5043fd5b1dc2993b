#include "base/threads.h"

#include <pthread.h>
#include <semaphore.h>

#include <boost/intrusive/list.hpp>
#include <cerrno>
#include <cfenv>
#include <csignal>
#include <ctime>
#include <deque>
#include <mutex>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/fork_barrier.h"
#include "base/reserve.h"
#include "base/thread_exit.h"

namespace clutch {
namespace {

constexpr std::time_t idle_seconds = 5;

/// Runs a job and destroys it. Returns false if the thread must now end.
bool run(Job& job) {
  try {
    call_deferring_exit(job);
  } catch (...) {
    report_exception("background work");
  }
  job = nullptr;
  return !exit_is_pending();
}

/// One thread of the pool. The thread owns its Worker. Whoever takes a Worker off the idle list
/// must give it a job.
class Worker : public boost::intrusive::list_base_hook<> {
 public:
  Worker() { sem_init(&given_, 0, 0); }
  ~Worker() { sem_destroy(&given_); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void give(Job&& next) {
    job = std::move(next);
    sem_post(&given_);
  }

  /// Returns false if no job was given within the idle time.
  bool await_job() {
    timespec deadline{};
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += idle_seconds;
    return TEMP_FAILURE_RETRY(sem_timedwait(&given_, &deadline)) == 0;
  }

  Job job;

 private:
  sem_t given_{};
};

class ThreadPool {
 public:
  static ThreadPool& instance() {
    static ThreadPool& pool = *new ThreadPool;
    return pool;
  }

  void start(Job job, WithNoThread policy) {
    if (Worker* idle = take_idle(std::unique_lock(mutex_))) return idle->give(std::move(job));
    try {
      return start_thread(job);
    } catch (const Error&) {
      if (policy == WithNoThread::fail) throw;
      report_exception("background work");
    }
    // Check again for an idle thread. One that became idle meanwhile would not look at the backlog.
    std::unique_lock held(mutex_);
    if (idle_.empty()) return backlog_.push_back(std::move(job));
    take_idle(std::move(held))->give(std::move(job));
  }

 private:
  /// Takes the thread that became idle last, so that spare threads time out and end.
  Worker* take_idle(std::unique_lock<std::mutex> /*held*/) {
    if (idle_.empty()) return nullptr;
    Worker& worker = idle_.back();
    idle_.pop_back();
    return &worker;
  }

  /// If this throws, the caller still has the job.
  static void start_thread(Job& job) {
    auto worker = std::make_unique<Worker>();
    worker->job = std::move(job);

    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, job_stack_size);
    const auto enter = [](void* own) -> void* {
      instance().serve(*std::unique_ptr<Worker>(static_cast<Worker*>(own)));
      return nullptr;
    };
    pthread_t thread{};
    int error = pthread_attr_setsigmask_np(&attributes, &blocked);
    if (error == 0) error = pthread_create(&thread, &attributes, enter, worker.get());
    pthread_attr_destroy(&attributes);
    if (error != 0) {
      job = std::move(worker->job);
      fail(CL_OUT_OF_RESOURCES, "cannot start a thread: {}",
           std::generic_category().message(error));
    }
    [[maybe_unused]] const Worker* now_the_threads = worker.release();
  }

  void serve(Worker& worker) {
    pthread_setname_np(pthread_self(), "clutch");
    mark_own_thread();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    bool stays = true;
    do {
      // Reset the modes that the thread inherited from the application, or that a callback left.
      std::fesetenv(FE_DFL_ENV);
      stays &= run(worker.job);
    } while (find_job(worker, stays));
  }

  /// Finds the worker's next job, or returns false if the thread should end. Even a thread that is
  /// to end clears the backlog first, because there may be no other thread to do so.
  bool find_job(Worker& worker, bool stays) {
    {
      const std::lock_guard held(mutex_);
      if (!backlog_.empty()) {
        worker.job.swap(backlog_.front());
        backlog_.pop_front();
        return true;
      }
      if (!stays) return false;
      idle_.push_back(worker);
    }
    while (!worker.await_job()) {
      const std::lock_guard held(mutex_);
      if (!worker.is_linked()) continue;
      idle_.erase(idle_.iterator_to(worker));
      return false;
    }
    return true;
  }

  std::mutex mutex_;
  boost::intrusive::list<Worker> idle_;
  /// The jobs for which the system refused a thread.
  std::deque<Job> backlog_;
};

}  // namespace

void run_in_background(Job job, WithNoThread policy) {
  ThreadPool::instance().start(std::move(job), policy);
}

/// A runner is a job on the pool that runs this queue's jobs until none is left. Jobs wait in
/// `jobs_` only while every runner is in use.
class JobQueue::State : public std::enable_shared_from_this<State> {
 public:
  explicit State(unsigned concurrency) : spare_runners_(concurrency) {}

  void post(Job job, WithNoThread policy) {
    {
      const std::lock_guard lock(mutex_);
      if (spare_runners_ == 0) return jobs_.push_back(std::move(job));
      --spare_runners_;
    }
    try {
      start_runner(std::move(job), policy);
    } catch (...) {
      replace_runner();
      throw;
    }
  }

 private:
  void start_runner(Job first, WithNoThread policy) {
    run_in_background(
        [self = shared_from_this(), job = std::move(first)]() mutable {
          while (run(job)) {
            job = self->next_job();
            if (!job) return;
          }
          self->replace_runner();
        },
        policy);
  }

  /// Replaces a runner that cannot go on or never started, because the waiting jobs must still run.
  void replace_runner() {
    const MustNotFail must_not_fail;
    if (Job job = next_job()) start_runner(std::move(job), WithNoThread::wait);
  }

  /// Returns the next job. If there is none, returns an empty Job, and the caller stops being a
  /// runner.
  Job next_job() {
    Job job;
    const std::lock_guard lock(mutex_);
    if (jobs_.empty()) {
      ++spare_runners_;
    } else {
      job.swap(jobs_.front());
      jobs_.pop_front();
    }
    return job;
  }

  std::mutex mutex_;
  std::deque<Job> jobs_;
  unsigned spare_runners_;
};

JobQueue::JobQueue(unsigned concurrency) : state_(std::make_shared<State>(concurrency)) {}

void JobQueue::post(Job job, WithNoThread policy) {
  // Hold the state, because the job may destroy this JobQueue before the call returns.
  std::shared_ptr(state_)->post(std::move(job), policy);
}

}  // namespace clutch
