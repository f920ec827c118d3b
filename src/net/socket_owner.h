#pragma once

#include <sys/types.h>

#include <boost/asio/ip/tcp.hpp>
#include <optional>

namespace longpole {

// The user who owns the client's end of a TCP connection. Empty unless that end is open, and in our
// own network namespace.
std::optional<uid_t> owner_of_client(const boost::asio::ip::tcp::endpoint& client,
                                     const boost::asio::ip::tcp::endpoint& server);

}  // namespace longpole
