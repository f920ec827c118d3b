#include "cli/interruption.h"

#include <atomic>
#include <csignal>

namespace longpole {
namespace {

// A signal handler can reach only globals.
StopFlag stop_flag;
std::atomic<bool> wants_suspension = false;

void on_signal(int signal) {
  if (signal == SIGTSTP) wants_suspension = true;
  stop_flag.raise();
}

void handle(int signal, void (*handler)(int), unsigned flags = 0) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags | SA_RESTART);
  sigaction(signal, &action, nullptr);
}

}  // namespace

Interruption::Interruption(bool has_live_target) {
  handle(SIGINT, on_signal, SA_RESETHAND);
  handle(SIGTERM, on_signal, SA_RESETHAND);
  if (has_live_target) handle(SIGTSTP, on_signal);
}

Interruption::~Interruption() {
  for (const int signal : {SIGINT, SIGTERM, SIGTSTP}) handle(signal, SIG_DFL);
  if (wants_suspension.exchange(false)) (void)std::raise(SIGTSTP);
}

const StopFlag& Interruption::stop() {
  return stop_flag;
}

}  // namespace longpole
