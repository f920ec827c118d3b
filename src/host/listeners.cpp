#include "host/listeners.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <set>
#include <sstream>

#include "host/counter_file.h"

namespace longpole {
namespace {

struct TcpListener {
  std::string address;  // In the kernel's digits.
  std::uint16_t port = 0;
  ListeningSocket socket;
};

std::vector<std::vector<std::string>> rows_of(const std::string& table) {
  std::vector<std::vector<std::string>> rows;
  std::istringstream lines(table);
  for (std::string line; std::getline(lines, line);) rows.push_back(words_of(line));
  return rows;
}

// All in the process's network namespace, with those of IPv4 first.
std::vector<TcpListener> tcp_listeners_near(const Process& process) {
  constexpr std::string_view kListening = "0A";
  std::vector<TcpListener> listeners;
  // Slot, local address:port, remote, state, three more, the user, one more, and the socket's inode.
  for (const auto& row : rows_of(process.read("net/tcp") + process.read("net/tcp6"))) {
    if (row.size() < 10 || row[3] != kListening) continue;
    const std::size_t colon = row[1].find(':');
    listeners.push_back({row[1].substr(0, colon),
                         static_cast<std::uint16_t>(std::stoul(row[1].substr(colon + 1), nullptr, 16)),
                         {"socket:[" + row[9] + "]", std::stoul(row[7])}});
  }
  return listeners;
}

std::set<std::string> open_files_of(const Process& process) {
  std::set<std::string> links;
  for (const std::string& number : process.list("fd")) {
    std::error_code error;
    links.insert(std::filesystem::read_symlink(process.path("fd/" + number), error));
  }
  return links;
}

// The kernel prints an address as words of eight digits, each in the machine's own byte order.
std::string host_for(const std::string& digits, bool has_ipv4_loopback) {
  if (digits.find_first_not_of('0') == std::string::npos) return has_ipv4_loopback ? "127.0.0.1" : "[::1]";
  std::array<std::uint32_t, 4> words{};
  for (std::size_t index = 0; index < std::min(words.size(), digits.size() / 8); ++index)
    words.at(index) = static_cast<std::uint32_t>(std::stoul(digits.substr(8 * index, 8), nullptr, 16));
  const bool is_ipv6 = digits.size() > 8;
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(is_ipv6 ? AF_INET6 : AF_INET, words.data(), text.data(), text.size());
  return is_ipv6 ? fmt::format("[{}]", text.data()) : text.data();
}

Process ourselves() {
  return {ProcessId{::getpid()}};
}

}  // namespace

std::vector<Listener> listeners_of(const Process& process) {
  const std::set<std::string> open_files = open_files_of(process);
  std::vector<Listener> listeners;
  std::set<std::uint16_t> taken_in_ipv4;
  for (const auto& [address, port, socket] : tcp_listeners_near(process)) {
    const bool is_ipv4 = address.size() == 8;
    if (is_ipv4) taken_in_ipv4.insert(port);
    if (open_files.contains(socket.link))
      listeners.push_back({host_for(address, is_ipv4 || !taken_in_ipv4.contains(port)), port});
  }
  return listeners;
}

std::vector<std::uint16_t> listening_ports(const Process& process) {
  std::set<std::uint16_t> ports;
  for (const Listener& listener : listeners_of(process)) ports.insert(listener.port);
  return {ports.begin(), ports.end()};
}

std::vector<ListeningSocket> sockets_at_port(std::uint16_t port) {
  std::vector<ListeningSocket> sockets;
  for (const TcpListener& each : tcp_listeners_near(ourselves())) {
    if (each.port == port) sockets.push_back(each.socket);
  }
  return sockets;
}

std::vector<ListeningSocket> sockets_at_path(const std::string& path) {
  constexpr std::string_view kAccepts = "00010000";
  std::vector<ListeningSocket> sockets;
  // Three columns, the flags, two more, the inode, and the path as its owner gave it.
  for (const auto& row : rows_of(ourselves().read("net/unix"))) {
    if (row.size() == 8 && row[3] == kAccepts &&
        std::filesystem::path(row[7]).filename() == std::filesystem::path(path).filename())
      sockets.push_back({"socket:[" + row[6] + "]"});
  }
  return sockets;
}

bool has_any_open(const Process& process, const std::vector<ListeningSocket>& sockets) {
  const std::set<std::string> open_files = open_files_of(process);
  return std::ranges::any_of(sockets,
                             [&](const ListeningSocket& each) { return open_files.contains(each.link); });
}

bool is_this_machine(const std::string& host) {
  if (host == "localhost" || host == host_name() || host.starts_with("127.") || host == "0.0.0.0" ||
      host == "::")
    return true;
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return false;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> all(first, ::freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    std::array<char, NI_MAXHOST> text{};
    if (each->ifa_addr != nullptr &&
        ::getnameinfo(each->ifa_addr, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0,
                      NI_NUMERICHOST) == 0 &&
        host == text.data())
      return true;
  }
  return false;
}

}  // namespace longpole
