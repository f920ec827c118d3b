// Which process listens where.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/process.h"

namespace longpole {

struct Listener {
  std::string host;  // What reaches it from inside its network namespace, as a URL has it.
  std::uint16_t port = 0;
};
// Its own TCP sockets that listen.
std::vector<Listener> listeners_of(const Process& process);
// Their ports, in rising order.
std::vector<std::uint16_t> listening_ports(const Process& process);

// A socket that listens in our own network namespace.
struct ListeningSocket {
  std::string link;  // What a descriptor of it links to.
  std::optional<uid_t> user;
};
std::vector<ListeningSocket> sockets_at_port(std::uint16_t port);
std::vector<ListeningSocket> sockets_at_path(const std::string& path);
// False too if we may not see its descriptors.
bool has_any_open(const Process& process, const std::vector<ListeningSocket>& sockets);

// Whether a URL's host is this machine, by its name or by one of its addresses.
bool is_this_machine(const std::string& host);

}  // namespace longpole
