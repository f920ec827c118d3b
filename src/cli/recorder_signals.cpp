#include "cli/recorder_signals.h"

#include <chrono>

#include "base/time.h"

namespace longpole {
namespace {

constexpr Nanos kLongestLettingGo = 10 * kSecond;

// Lets a blocked signal have its usual effect.
void act_by_default(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  (void)std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  (void)std::raise(signal);
  pthread_sigmask(SIG_BLOCK, &one, nullptr);
}

}  // namespace

RecorderSignals::RecorderSignals(RecorderControl& control) : control_(control) {
  sigemptyset(&handled_);
  // With the last two blocked, a lost reader or a terminal's rules fail or allow a write instead of ending or
  // suspending the process.
  for (const int signal : {SIGUSR1, SIGINT, SIGTERM, SIGTSTP, SIGPIPE, SIGTTOU}) sigaddset(&handled_, signal);
  pthread_sigmask(SIG_BLOCK, &handled_, nullptr);
  thread_ = std::thread([this] { listen(); });
}

RecorderSignals::~RecorderSignals() {
  is_done_ = true;
  thread_.join();
}

void RecorderSignals::listen() {
  constexpr timespec kInterval{0, 100 * kMillisecond};
  while (!is_done_) {
    const int signal = sigtimedwait(&handled_, nullptr, &kInterval);
    if (signal == SIGUSR1) ++control_.snapshots_asked;
    if (signal == SIGTSTP) suspend();
    if (signal != SIGINT && signal != SIGTERM) continue;
    if (control_.stop.raised()) act_by_default(signal);
    control_.stop.raise();
  }
}

void RecorderSignals::suspend() {
  control_.is_paused = true;
  const Nanos deadline = monotonic_now() + kLongestLettingGo;
  while (control_.open_connections > 0 && monotonic_now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  act_by_default(SIGTSTP);
  control_.is_paused = false;
}

}  // namespace longpole
