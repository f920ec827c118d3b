#include "runtimes/go/live/local_endpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "base/text.h"
#include "host/counter_file.h"
#include "host/listeners.h"
#include "io/read_to_end.h"
#include "runtimes/go/live/page.h"
#include "runtimes/go/live/process_version.h"

namespace longpole::go {
namespace {

constexpr std::uint16_t kUsualPprofPort = 6060;
constexpr Nanos kPortTimeout = 2 * kSecond;
constexpr std::size_t kMostPortsAsked = 16;
constexpr std::size_t kLargestProbedPage = std::size_t{4} << 20;

// The same port number in our own namespace would be another program's.
void check_same_network(const Process& process, const std::string& who) {
  std::error_code error;
  if (std::filesystem::equivalent(process.path("ns/net"), "/proc/self/ns/net", error)) return;
  throw Error(
      who + " is in another network namespace, so its ports cannot be reached from here",
      fmt::format("Give its address as HOST:PORT, or put this before the command: nsenter --target {} --net",
                  process.pid));
}

std::string text_of_page(const PprofEndpoint& endpoint, std::string_view name) {
  const std::unique_ptr<ByteSource> page = open_page(endpoint, name, "", kPortTimeout, kNeverStop);
  return std::string(
      as_text(read_to_end(*page, kLargestProbedPage, endpoint.base.authority(), "a pprof page")));
}

// A proxy may pass the pages on to another process, which its command line shows.
bool serves_own_pages(const PprofEndpoint& endpoint, const Process& process) {
  try {
    return text_of_page(endpoint, "cmdline") + '\0' == process.read("cmdline");
  } catch (const Refusal&) {
    return contains(text_of_page(endpoint, ""), "Types of profiles available");
  }
}

// Another user's descriptors are hidden, but its command line is not, and the pages give theirs.
std::optional<Process> find_by_command_line(const PprofEndpoint& endpoint, std::vector<Process> candidates) {
  if (candidates.empty()) return std::nullopt;
  try {
    const std::string line = text_of_page(endpoint, "cmdline") + '\0';
    std::erase_if(candidates, [&](const Process& each) { return each.read("cmdline") != line; });
  } catch (const Error&) {
    return std::nullopt;
  } catch (const HttpCancelled&) {
    return std::nullopt;
  }
  return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

}  // namespace

std::optional<Process> find_process_behind(const PprofEndpoint& endpoint, Warnings& warnings) {
  const std::string& path = endpoint.http.unix_socket;
  if (path.empty() && !is_this_machine(endpoint.base.host)) return std::nullopt;
  const std::vector<ListeningSocket> sockets =
      path.empty() ? sockets_at_port(static_cast<std::uint16_t>(number_at(endpoint.base.port, 0)))
                   : sockets_at_path(path);
  if (sockets.empty()) return std::nullopt;

  std::vector<Process> closed_to_us;
  // A supervisor may hold the socket that it passed on, and is older than its child.
  const std::vector<Process> processes = all_processes();
  for (const Process& process : processes | std::views::reverse) {
    if (has_any_open(process, sockets)) {
      if (process_version(process)) return process;
      warnings.add(Warning::host_unseen, fmt::format("{} listens there, and is no Go program", process.name));
      return std::nullopt;
    }
    const bool may_own = std::ranges::any_of(sockets, [&](const ListeningSocket& each) {
      return each.user.value_or(process.user) == process.user;
    });
    if (may_own && process.list("fd").empty()) closed_to_us.push_back(process);
  }
  std::optional<Process> found = find_by_command_line(endpoint, std::move(closed_to_us));
  if (!found) warnings.add(Warning::host_unseen);
  return found;
}

PprofEndpoint find_pprof_endpoint(const Process& process, const HttpSettings& http) {
  const std::string who = fmt::format("process {} ({})", process.pid, process.name);
  std::vector<Listener> listeners = listeners_of(process);
  if (listeners.empty()) {
    throw Error(who + " is a Go program that listens on no TCP port",
                "It must import _ \"net/http/pprof\" and serve it. If it does so on a Unix socket, give "
                "localhost with --unix-socket PATH.");
  }
  check_same_network(process, who);
  std::ranges::sort(listeners, {},
                    [](const Listener& each) { return std::pair(each.port != kUsualPprofPort, each.port); });
  listeners.resize(std::min(listeners.size(), kMostPortsAsked));

  std::string answers;
  for (const Listener& listener : listeners) {
    const std::string address = fmt::format("{}:{}", listener.host, listener.port);
    std::string answer = address + " answered, but not with this process's pages";
    try {
      const PprofEndpoint endpoint = parse_pprof_endpoint(address, http).value();
      if (serves_own_pages(endpoint, process)) return endpoint;
    } catch (const Error& error) {
      answer = error.what();
    } catch (const HttpCancelled&) {
      answer = address + " did not answer";
    }
    answers += "\n  " + shorten(printable(answer), 200);
  }
  throw Error(who + " serves /debug/pprof/ on none of its ports",
              "It must import _ \"net/http/pprof\" and serve it. If the pages are under a prefix or need "
              "TLS, give their URL." +
                  answers);
}

}  // namespace longpole::go
