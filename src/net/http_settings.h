// How to reach a server, beside its URL.
#pragma once

#include <string>
#include <vector>

#include "net/url.h"

namespace longpole {

struct HttpHeader {
  std::string name;
  std::string value;
};

struct HttpSettings {
  std::string ca_file;    // Empty for the system's certificates.
  std::string cert_file;  // The client certificate.
  std::string key_file;   // Empty if the key is in `cert_file`.
  std::string unix_socket;
  std::vector<HttpHeader> headers;
  std::vector<std::string> header_files;  // The files that some of `headers` were read from.

  // Whoever names a certificate expects what they send to be encrypted.
  [[nodiscard]] bool wants_tls() const { return !ca_file.empty() || !cert_file.empty() || !key_file.empty(); }

  // Takes "Name: value", or "@FILE" with one on each line. A header replaces any earlier one of its name.
  // Throws UsageError, whose message follows the setting's name and never quotes a header.
  void add_headers(const std::string& text);
  void override_with(const HttpSettings& others);

  // All the headers to send in a request for the URL.
  [[nodiscard]] std::vector<HttpHeader> headers_for(const Url& url) const;
  // Every part of that request which may be a secret.
  [[nodiscard]] std::vector<std::string> secrets_for(const Url& url) const;
};

}  // namespace longpole
