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

}  // namespace longpole
