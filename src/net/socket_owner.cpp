#include "net/socket_owner.h"

#include <fmt/format.h>

#include <fstream>
#include <sstream>
#include <string>

#include "base/bytes.h"
#include "base/text.h"

namespace longpole {
namespace {

namespace ip = boost::asio::ip;

// The kernel prints an address as 32-bit words in the machine's byte order. A client may reach an IPv4
// address through an IPv6 socket, so that is looked for in both tables.
std::string as_the_kernel_prints(const ip::tcp::endpoint& endpoint, bool is_ipv6_table) {
  const ip::address address = endpoint.address();
  const ip::address_v6 wide =
      address.is_v4() ? ip::make_address_v6(ip::v4_mapped, address.to_v4()) : address.to_v6();
  const auto bytes = wide.to_bytes();
  ByteCursor words(Bytes(bytes).last(is_ipv6_table || !wide.is_v4_mapped() ? 16 : 4));
  std::string text;
  while (!words.at_end()) text += fmt::format("{:08X}", words.fixed<std::uint32_t>());
  return fmt::format("{}:{:04X}", text, endpoint.port());
}

}  // namespace

std::optional<uid_t> owner_of_client(const ip::tcp::endpoint& client, const ip::tcp::endpoint& server) {
  for (const bool is_ipv6 : {false, true}) {
    const std::string ends =
        fmt::format(": {} {} ", as_the_kernel_prints(client, is_ipv6), as_the_kernel_prints(server, is_ipv6));
    std::ifstream table(is_ipv6 ? "/proc/self/net/tcp6" : "/proc/self/net/tcp");
    for (std::string row; std::getline(table, row);) {
      if (!contains(row, ends)) continue;
      std::istringstream fields(row.substr(row.find(ends) + ends.size()));
      std::string state, queues, timer, retransmits, probes;
      uid_t user = 0;
      std::uint64_t inode = 0;
      fields >> state >> queues >> timer >> retransmits >> user >> probes >> inode;
      // A socket that its owner has closed has no inode, and is listed as root's.
      if (inode != 0) return user;
    }
  }
  return std::nullopt;
}

}  // namespace longpole
