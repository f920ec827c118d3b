#include "host/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "base/text.h"
#include "host/counter_file.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxFileSize = 64 << 20;

template <class Number>
Number number_in(std::string_view text, int base = 10) {
  Number number{};
  std::from_chars(text.begin(), text.end(), number, base);
  return number;
}

std::vector<std::string> status_values(std::string_view status, std::string_view key) {
  const std::size_t at = status.find(fmt::format("\n{}:", key));
  if (at == std::string_view::npos) return {};
  status.remove_prefix(at + key.size() + 2);
  return words_of(status.substr(0, status.find('\n')));
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

// The syntax is: dotnet [exec] [--OPTION VALUE]... ASSEMBLY [ARGUMENT]...
std::string main_assembly(const std::vector<std::string>& arguments) {
  std::size_t at = arguments.size() > 1 && arguments[1] == "exec" ? 2 : 1;
  while (at < arguments.size() && arguments[at].starts_with("--")) at += 2;
  if (at >= arguments.size() || arguments[at].starts_with('-')) return "";
  const std::filesystem::path assembly = arguments[at];
  return assembly.extension() == ".dll" || assembly.extension() == ".exe" ? assembly.filename() : "";
}

}  // namespace

std::string Process::path(std::string_view entry) const {
  return fmt::format("/proc/{}/{}", pid, entry);
}

std::string Process::read(std::string_view entry) const {
  const FileDescriptor file(::open(path(entry).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 16'384> buffer{};
  while (file.is_open() && text.size() < kMaxFileSize) {
    const ssize_t size = ::read(file.get(), buffer.data(), buffer.size());
    if (size <= 0) break;
    text.append(buffer.data(), size);
  }
  return text;
}

std::vector<std::string> Process::list(std::string_view entry) const {
  return names_in(path(entry));
}

std::optional<std::string> Process::environment(std::string_view variable) const {
  std::istringstream entries(read("environ"));
  const std::string prefix = std::string(variable) + "=";
  for (std::string entry; std::getline(entries, entry, '\0');) {
    if (entry.starts_with(prefix)) return entry.substr(prefix.size());
  }
  return std::nullopt;
}

std::string Process::program() const {
  std::vector<std::string> arguments;
  std::istringstream line(read("cmdline"));
  for (std::string argument; std::getline(line, argument, '\0');) arguments.push_back(argument);
  // A process that sets its own title puts all its arguments in argv[0]. The kernel's name for it is used
  // then: that has no arguments, but is cut to 15 bytes.
  const bool is_plain = !arguments.empty() && arguments[0].find_first_of(" \t\n=:") == std::string::npos;
  std::string file = is_plain ? std::filesystem::path(arguments[0]).filename().string() : "";
  if (file.empty()) file = name;
  const std::string assembly = file == "dotnet" ? main_assembly(arguments) : "";
  return assembly.empty() ? file : file + " " + assembly;
}

bool Process::has_exited() const {
  const auto now = find_process(pid);
  return !now || now->start_ticks != start_ticks || now->state == 'Z' || now->state == 'X';
}

std::optional<Process> find_process(ProcessId pid) {
  Process process{.pid = pid};
  // The name may hold spaces and brackets, so fields are split after the last bracket. fields[0] is
  // therefore field 3 of proc(5).
  const std::string stat = process.read("stat");
  const std::size_t open = stat.find('(');
  const std::size_t close = stat.rfind(')');
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  const std::vector<std::string> fields = words_of(stat.substr(close + 1));
  if (fields.size() < 20) return std::nullopt;
  process.name = stat.substr(open + 1, close - open - 1);
  process.state = fields[0][0];
  process.start_ticks = number_in<std::uint64_t>(fields[19]);

  const std::string status = process.read("status");
  const auto ids = status_values(status, "NSpid");
  const auto leader = status_values(status, "Tgid");
  const auto users = status_values(status, "Uid");
  const auto groups = status_values(status, "Gid");
  const auto capabilities = status_values(status, "CapPrm");
  process.inner_pid = ids.empty() ? pid : ProcessId{number_in<pid_t>(ids.back())};
  process.group_leader = leader.empty() ? pid : ProcessId{number_in<pid_t>(leader[0])};
  process.user = users.size() < 2 ? 0 : number_in<uid_t>(users[1]);
  process.group = groups.size() < 2 ? 0 : number_in<gid_t>(groups[1]);
  process.capabilities = capabilities.empty() ? 0 : number_in<std::uint64_t>(capabilities[0], 16);
  return process;
}

std::vector<ProcessId> all_process_ids() {
  std::vector<ProcessId> ids;
  for (const std::string& name : names_in("/proc")) {
    if (const auto pid = number_in<pid_t>(name); pid > 0) ids.push_back(ProcessId{pid});
  }
  std::ranges::sort(ids);
  return ids;
}

std::vector<Process> all_processes() {
  std::vector<Process> processes;
  for (const ProcessId pid : all_process_ids()) {
    if (auto process = find_process(pid)) processes.push_back(std::move(*process));
  }
  return processes;
}

bool Process::is_called(std::string_view wanted) const {
  const std::string arguments = read("cmdline");
  for (std::size_t at = 0; at < arguments.size();
       at = std::min(arguments.find('\0', at), arguments.size()) + 1) {
    const std::filesystem::path argument(arguments.c_str() + at);
    if (at == 0 && argument.filename() == wanted) return true;
    if (argument.extension() == ".dll") return argument.filename() == wanted || argument.stem() == wanted;
  }
  return false;
}

std::uint64_t Process::resident_bytes() const {
  std::uint64_t pages = 0;
  std::istringstream(read("statm")) >> pages >> pages;
  return pages * ::sysconf(_SC_PAGESIZE);
}

std::string host_name() {
  utsname system{};
  return ::uname(&system) == 0 ? system.nodename : "";
}

ProcessId parse_process_id(std::string_view text) {
  pid_t pid = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), pid);
  if (error != std::errc{} || end != text.end() || pid <= 0) {
    throw UsageError(shell_word(text) + " is not a process id", "`longpole ps` lists them.");
  }
  return ProcessId{pid};
}

}  // namespace longpole
