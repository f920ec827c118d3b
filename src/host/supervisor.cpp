#include "host/supervisor.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/error.h"

namespace longpole {
namespace {

constexpr Nanos kShortestRestartDelay = kSecond;
constexpr Nanos kLongestRestartDelay = 60 * kSecond;

class Supervisor {
 public:
  Supervisor() {
    // Our parent may have left SIGCHLD ignored, and the kernel would then not report the child's exit.
    (void)std::signal(SIGCHLD, SIG_DFL);
    sigemptyset(&awaited_);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGPIPE})
      sigaddset(&awaited_, signal);
    pthread_sigmask(SIG_BLOCK, &awaited_, &inherited_mask_);
  }

  // Forks. Returns true in the child.
  bool start_child() {
    child_ = ::fork();
    if (child_ < 0) ending_ = "could not start: " + describe_errno(errno);
    if (child_ != 0) return false;
    // The tracing must not outlive a supervisor that is killed.
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    pthread_sigmask(SIG_SETMASK, &inherited_mask_, nullptr);
    return true;
  }

  void wait_for_child() {
    while (child_ > 0) take_signal(kLongestRestartDelay);
  }

  void sleep_until(Nanos time) {
    while (!is_stopping_ && monotonic_now() < time) take_signal(std::max<Nanos>(time - monotonic_now(), 0));
  }

  [[nodiscard]] bool is_stopping() const { return is_stopping_; }
  [[nodiscard]] int exit_code() const { return exit_code_; }
  [[nodiscard]] const std::string& ending() const { return ending_; }

 private:
  void take_signal(Nanos patience) {
    const timespec timeout{patience / kSecond, patience % kSecond};
    siginfo_t origin{};
    const int signal = sigtimedwait(&awaited_, &origin, &timeout);
    if (signal == SIGCHLD) return reap();
    if (signal < 0 || signal == SIGPIPE) return;
    is_stopping_ = is_stopping_ || signal != SIGUSR1;
    // Ctrl+C has reached the child already, and a second one would end it before it had saved.
    const bool is_from_keyboard = signal == SIGINT && origin.si_code == SI_KERNEL;
    if (child_ > 0 && !is_from_keyboard) ::kill(child_, signal);
  }

  // A container's first process also inherits the orphans of --on-snapshot.
  void reap() {
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != child_) continue;
      child_ = -1;
      exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 1;
      ending_ = WIFEXITED(status) ? fmt::format("exited with code {}", exit_code_)
                                  : fmt::format("was killed by signal {}", WTERMSIG(status));
    }
  }

  sigset_t awaited_{};
  sigset_t inherited_mask_{};
  pid_t child_ = -1;
  bool is_stopping_ = false;
  int exit_code_ = 1;
  std::string ending_;
};

}  // namespace

std::optional<int> supervise(Nanos ends_at, const std::function<void(std::string_view)>& say) {
  Supervisor supervisor;
  Nanos delay = 0;
  do {
    const Nanos started_at = monotonic_now();
    if (supervisor.start_child()) return std::nullopt;
    supervisor.wait_for_child();
    const Nanos now = monotonic_now();
    if (now - started_at > kLongestRestartDelay) delay = 0;
    delay = std::clamp(2 * delay, kShortestRestartDelay, kLongestRestartDelay);
    if (supervisor.is_stopping() || now + delay >= ends_at) break;
    say(fmt::format("The recorder {}. Nothing is recorded until it starts again, in {} s.",
                    supervisor.ending(), delay / kSecond));
    supervisor.sleep_until(now + delay);
  } while (!supervisor.is_stopping());
  return supervisor.exit_code();
}

}  // namespace longpole
