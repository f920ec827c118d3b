#include "runtimes/go/order/run_relay.h"

#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

namespace longpole::go {
namespace {

// Enough to ride out a long walk, and few enough to stay in the processor's cache.
constexpr std::size_t kRunsAhead = 8;

}  // namespace

void RunRelay::in_turn(const Fill& fill, const Consume& consume) {
  if (runs_.empty()) runs_.emplace_back();
  do {
    fill(runs_.front());
    consume(runs_.front());
  } while (!runs_.front().is_last);
}

void RunRelay::in_parallel(const Fill& fill, const Consume& consume) {
  if (std::thread::hardware_concurrency() < 2) return in_turn(fill, consume);
  runs_.resize(kRunsAhead);
  std::mutex mutex;
  std::condition_variable_any changed;
  std::size_t filled = 0;
  std::size_t consumed = 0;

  const auto fill_all = [&](const std::stop_token& stop) {
    for (bool is_last = false; !is_last && !stop.stop_requested();) {
      EventRun& run = runs_[filled % kRunsAhead];
      fill(run);
      is_last = run.is_last;
      std::unique_lock lock(mutex);
      if (++filled == consumed + 1) changed.notify_one();
      // Waking a thread is expensive, so once this one waits, it waits until several runs are free.
      if (filled - consumed == kRunsAhead)
        changed.wait(lock, stop, [&] { return filled - consumed <= kRunsAhead / 2; });
    }
  };
  std::jthread filler;
  try {
    filler = std::jthread(fill_all);
  } catch (const std::system_error&) {
    return in_turn(fill, consume);
  }

  for (bool is_last = false; !is_last;) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return filled > consumed; });
    lock.unlock();
    const EventRun& run = runs_[consumed % kRunsAhead];
    consume(run);
    is_last = run.is_last;
    lock.lock();
    if (filled - ++consumed == kRunsAhead / 2) changed.notify_one();
  }
}

}  // namespace longpole::go
