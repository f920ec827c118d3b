#include "host/child_program.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <thread>

#include "base/error.h"
#include "base/text.h"

namespace longpole {
namespace {

bool is_executable(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

// Returns an errno.
int spawn(std::vector<std::string>& command, pid_t& child) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // The child's output goes to standard error, since ours may be JSON that a program reads.
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  // If the child inherited a connection to a target, the target would keep tracing after we hang up.
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  sigset_t blocked;
  sigset_t all;
  sigemptyset(&blocked);
  sigfillset(&all);
  // The child is not in the terminal's process group, so under `stty tostop` a write would suspend it.
  sigaddset(&blocked, SIGTTOU);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  const int code = posix_spawn(&child, arguments.front(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return code;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (contains(name, "/")) return is_executable(name) ? std::optional(name) : std::nullopt;
  const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
  std::istringstream folders(path == nullptr ? "/usr/bin:/bin" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string candidate = std::filesystem::path(folder) / name;
    if (!folder.empty() && is_executable(candidate)) return candidate;
  }
  return std::nullopt;
}

std::optional<std::string> run_program(std::vector<std::string> command,
                                       const std::function<bool()>& gives_up) {
  pid_t child = 0;
  if (const int code = spawn(command, child); code != 0)
    return "could not be started: " + describe_errno(code);
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    if (gives_up()) {
      ::kill(-child, SIGKILL);
      ::kill(child, SIGKILL);  // It may have left its group.
      ::waitpid(child, &status, 0);
      return "ran out of time, and was killed";
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  if (WIFSIGNALED(status)) return fmt::format("was ended by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return fmt::format("exited with {}", WEXITSTATUS(status));
  return std::nullopt;
}

}  // namespace longpole
