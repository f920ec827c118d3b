#include "runtimes/dotnet/live/sessions/diagnostics_socket.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "host/process_access.h"
#include "runtimes/dotnet/live/process_version.h"

namespace longpole::dotnet {
namespace {

constexpr std::string_view kSocketPrefix = "dotnet-diagnostic-";
constexpr std::string_view kListProcesses = "`longpole ps` lists the .NET and Go processes that run here.";

// What a failed search for the socket found, for the error message.
struct Findings {
  std::vector<std::string> tried;
  std::string stale;
  std::string denied;  // A folder or a socket whose permissions keep us out.
};

// A socket's address holds only 107 bytes, which a path through /proc/PID/root can exceed. So this connects
// through the open folder's descriptor. On failure errno says why.
FileDescriptor connect_in(const FileDescriptor& folder, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}/{}", folder.get(), name);
  FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return socket;
  const int code = errno;
  socket = {};
  errno = code;
  return {};
}

std::string name_prefix(const Process& process) {
  return fmt::format("{}{}-", kSocketPrefix, process.inner_pid);
}

std::string usual_name(const Process& process) {
  return fmt::format("{}{}-socket", name_prefix(process), process.start_ticks);
}

// The path of the process's diagnostics socket, as the process sees it; empty if it does not listen. Unlike
// its TMPDIR, every user can read this.
std::filesystem::path bound_path(const Process& process) {
  std::filesystem::path found;
  std::istringstream lines(process.read("net/unix"));
  for (std::string line; std::getline(lines, line);) {
    if (!contains(line, name_prefix(process))) continue;
    constexpr int kColumnsBeforePath = 7;
    std::istringstream columns(line);
    std::string text;
    for (int column = 0; column < kColumnsBeforePath; ++column) columns >> text;
    std::getline(columns >> std::ws, text);
    if (found.empty() || text.ends_with(usual_name(process))) found = text;
  }
  return found;
}

std::vector<std::string> folders_to_try(const Process& process) {
  const std::string own = process.environment("TMPDIR").value_or(bound_path(process).parent_path());
  std::vector<std::string> its_folders{"/tmp"};
  if (!own.empty() && own != "/tmp") its_folders.insert(its_folders.begin(), own);
  const bool is_closed = !can_see_files_of(process);
  std::vector<std::string> folders;
  for (const std::string& folder : its_folders) {
    folders.push_back(process.path(folder.starts_with('/') ? "root" : "cwd/") + folder);
    // Without the right to look into a process, a folder that we share with it still works.
    if (is_closed && folder.starts_with('/')) folders.push_back(folder);
  }
  return folders;
}

std::vector<std::string> sockets_in(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    std::string name = entry->path().filename();
    if (name.starts_with(prefix)) names.push_back(std::move(name));
  }
  return names;
}

// The name ends with the process's start time, which a time namespace shifts. So names with other endings are
// tried after the usual one.
std::vector<std::string> names_to_try(const Process& process, const std::string& folder) {
  std::vector<std::string> names{usual_name(process)};
  for (std::string& name : sockets_in(folder, name_prefix(process))) {
    if (name != names.front()) names.push_back(std::move(name));
  }
  return names;
}

bool is_denied(const std::string& folder, int mode) {
  return ::faccessat(AT_FDCWD, folder.c_str(), mode, AT_EACCESS) != 0 && errno == EACCES;
}

bool is_served_by(const FileDescriptor& connection, ProcessId pid) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         ProcessId{peer.pid} == pid;
}

// Anyone can create files in /tmp, so the socket must be the process's own, and not a link.
bool may_be_socket_of(const Process& process, const FileDescriptor& folder, const std::string& name) {
  struct stat status {};
  return ::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISSOCK(status.st_mode) && (status.st_uid == process.user || status.st_uid == 0);
}

std::string setting_that_disables(const Process& process) {
  for (const std::string_view variable : {"DOTNET_EnableDiagnostics", "COMPlus_EnableDiagnostics",
                                          "DOTNET_EnableDiagnostics_IPC", "COMPlus_EnableDiagnostics_IPC"}) {
    if (process.environment(variable) == "0") return fmt::format("{}=0", variable);
  }
  return "";
}

[[noreturn]] void explain(const Process& process, const Findings& findings) {
  const std::string who = fmt::format("process {} ({})", process.pid, process.name);
  const std::string tried = fmt::format("tried {}", fmt::join(findings.tried, ", "));

  const std::filesystem::path bound = bound_path(process);
  const bool listens = bound.filename() == usual_name(process);
  const bool is_dotnet = listens || process_version(process).has_value();
  if (is_dotnet && !bound.empty()) {
    // If we share the process's mounts, we see the same folder, so the socket cannot be hidden from us.
    const bool may_be_hidden =
        !can_see_files_of(process) && !(bound.is_absolute() && shares_mounts_with(process));
    if (may_be_hidden || !findings.denied.empty()) {
      const Obstacle obstacle = obstacle_to(process, findings.denied);
      throw Error(fmt::format("permission denied: {} {}; {}", who, obstacle.cause, tried), obstacle.remedy);
    }
  }
  if (const std::string setting = setting_that_disables(process); is_dotnet && !setting.empty()) {
    throw Error(fmt::format("{} has diagnostics turned off by {}; {}", who, setting, tried),
                "Restart it without that setting.");
  }
  if (listens) {
    throw Error(fmt::format("the diagnostics socket of {} has been deleted or hidden; {}", who, tried),
                "Cleaners of /tmp do that. Restart it with TMPDIR set to a folder that is left alone.");
  }
  // This comes after the process's own faults, since an earlier one with the same id may have left the
  // socket.
  if (!findings.stale.empty()) {
    throw Error(fmt::format("{} has only a stale socket: nothing of it listens on {}; {}", who,
                            findings.stale, tried),
                fmt::format("A killed process leaves its socket behind. {}",
                            is_dotnet ? "Restart this one with diagnostics on." : kListProcesses));
  }
  if (!is_dotnet) {
    throw Error(
        fmt::format("{} is not a .NET process, nor a Go program that this user may read; {}", who, tried),
        fmt::format("{} A Go service can also be given as HOST:PORT.", kListProcesses));
  }
  throw Error(
      fmt::format("{} has no diagnostics socket; {}", who, tried),
      "Restart it with DOTNET_EnableDiagnostics=1, and TMPDIR set to a folder with a short path that it "
      "can write to.");
}

Process running_process(ProcessId pid) {
  auto process = find_process(pid);
  if (!process) {
    throw Error(fmt::format("no such process: /proc/{} does not exist", pid),
                fmt::format("{} For a container, use the id that the host sees.", kListProcesses));
  }
  if (process->has_exited())
    throw Error(fmt::format("process {} has exited", pid), std::string(kListProcesses));
  if (process->group_leader != pid) {
    throw Error(fmt::format("{} is a thread, not a process", pid),
                fmt::format("Its process is {}.", process->group_leader));
  }
  return *process;
}

}  // namespace

bool has_diagnostics_socket(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_socket(path, ignored) || !sockets_in(path, kSocketPrefix).empty();
}

DiagnosticsSocket::DiagnosticsSocket(ProcessId pid) : process_(running_process(pid)) {
  Findings findings;
  for (const std::string& folder : folders_to_try(process_)) {
    folder_ = FileDescriptor(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    const bool is_behind_proc = folder.starts_with(process_.path("")) && !can_see_files_of(process_);
    if (!is_behind_proc && is_denied(folder, X_OK)) findings.denied = folder;
    const std::vector<std::string> names = names_to_try(process_, folder);
    findings.tried.push_back(std::filesystem::path(folder) / names.front());

    for (const std::string& name : names) {
      if (!may_be_socket_of(process_, folder_, name)) continue;
      name_ = name;
      path_ = std::filesystem::path(folder) / name;
      const FileDescriptor connection = connect_in(folder_, name);
      const int code = connection.is_open() ? 0 : errno;
      if (code == 0 && (name == names.front() || is_served_by(connection, pid))) return;
      if (code == EAGAIN && name == names.front()) return;  // It listens, but its backlog is full.
      if (code == EACCES) findings.denied = path_;
      if (code == ECONNREFUSED) findings.stale = path_;
    }
  }
  explain(process_, findings);
}

DiagnosticsSocket::DiagnosticsSocket(const std::filesystem::path& place) {
  std::error_code error;
  const bool is_folder = std::filesystem::is_directory(place, error);
  const std::filesystem::path folder = is_folder ? place : place.parent_path();
  folder_ = FileDescriptor(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  // A shared folder outlives a container, and keeps the sockets of those that were killed.
  std::vector<std::string> alive;
  bool was_denied = is_denied(folder, is_folder ? R_OK | X_OK : X_OK);
  for (std::string& name :
       is_folder ? sockets_in(folder, kSocketPrefix) : std::vector{place.filename().string()}) {
    const int code = connect_in(folder_, name).is_open() ? 0 : errno;
    was_denied = was_denied || code == EACCES;
    if (code == 0 || code == EAGAIN) alive.push_back(std::move(name));
  }
  if (alive.size() > 1) {
    throw Error(
        fmt::format("several .NET processes have sockets in {}: {}", folder.string(), fmt::join(alive, ", ")),
        "Give the path of one, or give the service a TMPDIR of its own.");
  }
  if (alive.empty()) {
    throw Error(fmt::format("{}no .NET diagnostics socket answers at {}",
                            was_denied ? "permission denied: " : "", place.string()),
                was_denied ? "Run longpole as the service's user: User= under systemd, runAsUser in a pod."
                           : "Give the folder that is the service's TMPDIR. Both containers must mount it.");
  }
  name_ = alive.front();
  path_ = folder / name_;
}

std::optional<Process> DiagnosticsSocket::listener() const {
  if (process_.pid != ProcessId::none) return process_;
  ucred peer{};
  socklen_t size = sizeof peer;
  ::getsockopt(connect_in(folder_, name_).get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid > 0 ? find_process(ProcessId{peer.pid}) : std::nullopt;
}

std::string DiagnosticsSocket::owner() const {
  return process_.pid == ProcessId::none ? "the process at " + path_
                                         : fmt::format("process {}", process_.pid);
}

bool DiagnosticsSocket::has_exited() const {
  if (process_.pid != ProcessId::none) return process_.has_exited();
  return !connect_in(folder_, name_).is_open() && errno != EAGAIN;
}

FileDescriptor DiagnosticsSocket::connect() const {
  FileDescriptor connection = connect_in(folder_, name_);
  if (connection.is_open()) return connection;
  throw Error(fmt::format("cannot connect to {}: {}", path_, describe_errno(errno)),
              "The process may have exited, or be stopped or stuck.");
}

}  // namespace longpole::dotnet
