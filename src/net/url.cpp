#include "net/url.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>

#include "base/text.h"

namespace longpole {
namespace {

bool remove_scheme(std::string_view& text, std::string_view scheme) {
  const auto same = [](unsigned char given, char wanted) { return std::tolower(given) == wanted; };
  if (!std::ranges::equal(text.substr(0, scheme.size()), scheme, same)) return false;
  text.remove_prefix(scheme.size());
  return true;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::uint8_t byte = 0;
    const char* digits = text.data() + at + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return decoded;
}

bool is_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  return error == std::errc{} && end == text.end() && port != 0;
}

bool parse_authority(std::string_view text, Url& url) {
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    url.credentials = percent_decoded(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    url.port = text.substr(colon + 1);
    text = colon == 0 ? "localhost" : text.substr(0, colon);
  }
  const bool is_ipv6 = text.starts_with('[') && text.ends_with(']');
  url.host = is_ipv6 ? text.substr(1, text.size() - 2) : text;
  return !url.host.empty() && is_port(url.port) && (is_ipv6 || !contains(text, ":"));
}

}  // namespace

std::string Url::authority() const {
  const std::string whole = host_and_port(host, port);
  return port == (uses_tls ? "443" : "80") ? whole.substr(0, whole.rfind(':')) : whole;
}

std::string Url::to_string() const {
  return (uses_tls ? "https://" : "http://") + authority() + path;
}

std::optional<Url> parse_url(std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte <= ' ' || byte == 0x7f; }))
    return std::nullopt;
  Url url;
  url.uses_tls = remove_scheme(text, "https://");
  if (url.uses_tls) url.port = "443";
  if (!url.uses_tls && remove_scheme(text, "http://")) url.port = "80";

  text = text.substr(0, text.find('#'));
  if (const std::size_t mark = text.find('?'); mark != std::string_view::npos) {
    url.query = text.substr(mark + 1);
    text = text.substr(0, mark);
  }
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    url.path = text.substr(slash);
    text = text.substr(0, slash);
  }
  if (!parse_authority(text, url)) return std::nullopt;
  return url;
}

std::optional<ListenAddress> parse_listen_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view port = colon == std::string_view::npos ? text : text.substr(colon + 1);
  std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']');
  if (is_ipv6) host = host.substr(1, host.size() - 2);
  if ((port != "0" && !is_port(port)) ||
      host.find_first_of(is_ipv6 ? "/@ " : "/@ :") != std::string_view::npos)
    return std::nullopt;
  return ListenAddress{host.empty() || host == "localhost" ? "127.0.0.1" : std::string(host),
                       std::string(port)};
}

std::string host_and_port(const std::string& host, const std::string& port) {
  return (contains(host, ":") ? "[" + host + "]" : host) + ":" + port;
}

std::optional<std::string> query_value(std::string_view query, std::string_view name) {
  if (query.starts_with('?')) query.remove_prefix(1);
  for (std::size_t end = 0; !query.empty(); query.remove_prefix(std::min(end + 1, query.size()))) {
    end = std::min(query.find('&'), query.size());
    std::string parameter(query.substr(0, end));
    std::ranges::replace(parameter, '+', ' ');
    if (parameter.starts_with(std::string(name) + "="))
      return percent_decoded(parameter.substr(name.size() + 1));
  }
  return std::nullopt;
}

}  // namespace longpole
