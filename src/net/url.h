// The parts of an http or https URL.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace longpole {

struct Url {
  bool uses_tls = false;
  std::string credentials;  // "user:password", decoded. A lone token is a user with an empty password.
  std::string host;         // An IPv6 address has no brackets here.
  std::string port;
  std::string path = "/";  // This and the query are encoded, as they are sent.
  std::string query;

  // As in a Host header.
  [[nodiscard]] std::string authority() const;
  // For messages, so without the credentials and the query, either of which may hold a secret.
  [[nodiscard]] std::string to_string() const;
};

// With no scheme, the text needs a port to count as a URL. ":6060" is on localhost. With `forces_tls` it is
// https, whatever it says.
std::optional<Url> parse_url(std::string_view text, bool forces_tls = false);

struct ListenAddress {
  std::string host;
  std::string port;  // "0" leaves it to the system.
};

// "HOST:PORT". A port alone, with or without its colon, is on loopback, and so is localhost.
std::optional<ListenAddress> parse_listen_address(std::string_view text);

// With brackets around an IPv6 address.
std::string host_and_port(const std::string& host, const std::string& port);

// Removes every parameter of that name, and returns the first one's value, decoded.
std::optional<std::string> take_parameter(std::string& query, std::string_view name);

// Each parameter's value, both as it is sent and decoded. One without "=" is its own value.
std::vector<std::string> parameter_values(std::string_view query);

// Says why text is not a URL: "is not a valid…". The message follows the text's name, and never quotes it.
std::string_view why_not_a_url(std::string_view text);
// Throws UsageError if text that failed to parse was plainly meant as a URL. It may hold a password, so it
// must not be tried as the name of a file or a process.
void refuse_broken_url(std::string_view text);

}  // namespace longpole
