// The parts of an http or https URL.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace longpole {

struct Url {
  bool uses_tls = false;
  std::string credentials;  // "user:password", decoded.
  std::string host;         // An IPv6 address has no brackets here.
  std::string port;
  std::string path = "/";
  std::string query;

  // As in a Host header.
  [[nodiscard]] std::string authority() const;
  // For messages, so without the credentials and the query, either of which may hold a secret.
  [[nodiscard]] std::string to_string() const;
};

// With no scheme, the text needs a port to count as a URL. ":6060" is on localhost.
std::optional<Url> parse_url(std::string_view text);

struct ListenAddress {
  std::string host;
  std::string port;  // "0" leaves it to the system.
};

// "HOST:PORT". A port alone, with or without its colon, is on loopback, and so is localhost.
std::optional<ListenAddress> parse_listen_address(std::string_view text);

// With brackets around an IPv6 address.
std::string host_and_port(const std::string& host, const std::string& port);

// The decoded value of the first parameter of that name. The query may start with its "?".
std::optional<std::string> query_value(std::string_view query, std::string_view name);

}  // namespace longpole
