// Does jobs in order on a thread of its own, so that whoever hands them in never waits.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace longpole {

template <class Job>
class WorkQueue {
 public:
  // `work` must not throw.
  explicit WorkQueue(std::function<void(Job&)> work) : work_(std::move(work)), thread_([this] { run(); }) {}
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;

  // Finishes the jobs that are waiting.
  ~WorkQueue() {
    {
      const std::scoped_lock lock(mutex_);
      is_closing_ = true;
    }
    changed_.notify_one();
    thread_.join();
  }

  void push(Job job) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(job));
    changed_.notify_one();
  }

  // Counts only the jobs that have not begun.
  template <class Matches>
  [[nodiscard]] std::size_t count_if(Matches matches) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::count_if(waiting_, matches);
  }

 private:
  void run() {
    while (true) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return is_closing_ || !waiting_.empty(); });
      if (waiting_.empty()) return;
      Job job = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      work_(job);
    }
  }

  std::function<void(Job&)> work_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> waiting_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace longpole
