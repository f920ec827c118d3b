#include "cli/terminal/interruption.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "base/time.h"

namespace longpole {
namespace {

// Signals that end no process, that cannot be caught, or that have a meaning of their own here.
constexpr std::array kNotEnding{SIGCHLD, SIGCONT, SIGURG,  SIGWINCH, SIGKILL, SIGSTOP,
                                SIGTSTP, SIGTTIN, SIGTTOU, SIGPIPE,  SIGUSR1, SIGXFSZ};
// From the processor, these mean that we cannot go on. From kill, they are like any other.
constexpr std::array kFaults{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
// timeout and sudo deliver one signal twice, far closer together than a person can.
constexpr Nanos kShortestRepeat = 100 * kMillisecond;

using Handler = void (*)(int, siginfo_t*, void*);

// A signal handler can reach only globals.
StopFlag ending_flag;
StopFlag stop_flag(&ending_flag);
std::atomic<Nanos> first_asked_at = 0;
std::atomic<bool> is_suspension_due = false;
std::atomic<std::uint64_t> snapshots_signalled = 0;

void handle(int signal, Handler handler) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void act_by_default(int signal) {
  (void)std::signal(signal, SIG_DFL);
  (void)std::raise(signal);
}

void on_ending_signal(int signal, siginfo_t* origin, void* /*context*/) {
  if (origin->si_code > 0 && std::ranges::count(kFaults, signal) > 0) act_by_default(signal);
  if (signal == SIGINT || signal == SIGTERM) {
    const Nanos now = monotonic_now();
    Nanos first = 0;
    if (!first_asked_at.compare_exchange_strong(first, now) && now - first >= kShortestRepeat)
      act_by_default(signal);
  }
  ending_flag.raise();
}

void on_suspension_signal(int /*signal*/, siginfo_t* /*origin*/, void* /*context*/) {
  is_suspension_due = true;
  stop_flag.raise();
}

void on_snapshot_signal(int /*signal*/, siginfo_t* /*origin*/, void* /*context*/) {
  ++snapshots_signalled;
}

void catch_ending_signals() {
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    struct sigaction before {};
    if (std::ranges::count(kNotEnding, signal) > 0 || sigaction(signal, nullptr, &before) != 0) continue;
    // Under nohup, SIGHUP must stay ignored. A script's background job ignores SIGINT only by the shell's
    // habit.
    if (before.sa_handler == SIG_DFL || signal == SIGINT || signal == SIGTERM)
      handle(signal, on_ending_signal);
  }
}

void release_ending_signals() {
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    struct sigaction ours {};
    if (sigaction(signal, nullptr, &ours) == 0 && ours.sa_sigaction == on_ending_signal)
      (void)std::signal(signal, SIG_DFL);
  }
}

}  // namespace

Interruption::Interruption(bool has_live_target) : has_live_target_(has_live_target) {
  catch_ending_signals();
  if (!has_live_target) return;
  handle(SIGTSTP, on_suspension_signal);
  // Under `stty tostop`, the second would suspend a background job for printing.
  for (const int signal : {SIGPIPE, SIGTTOU}) (void)std::signal(signal, SIG_IGN);
}

Interruption::~Interruption() {
  if (!has_live_target_) {
    release_ending_signals();
    return;
  }
  if (is_suspension_due) suspend();
  (void)std::signal(SIGTSTP, SIG_DFL);
}

const StopFlag& Interruption::stop() {
  return stop_flag;
}

bool Interruption::is_ending() {
  return ending_flag.raised();
}

void Interruption::end() {
  ending_flag.raise();
}

bool Interruption::wants_suspension() {
  return is_suspension_due;
}

void Interruption::suspend() {
  is_suspension_due = false;
  act_by_default(SIGTSTP);
  handle(SIGTSTP, on_suspension_signal);
}

void Interruption::count_snapshot_signals() {
  handle(SIGUSR1, on_snapshot_signal);
}

std::uint64_t Interruption::snapshot_signals() {
  return snapshots_signalled;
}

}  // namespace longpole
