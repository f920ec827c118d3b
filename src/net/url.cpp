#include "net/url.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/url/authority_view.hpp>
#include <boost/url/grammar/hexdig_chars.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/parse_query.hpp>
#include <boost/url/rfc/pchars.hpp>

#include "base/error.h"
#include "base/secrets.h"
#include "base/text.h"

namespace longpole {
namespace {

namespace urls = boost::urls;

// People paste passwords and queries with characters that RFC 3986 wants escaped, and curl and Go take them.
std::string with_strays_escaped(std::string_view text, const urls::grammar::lut_chars& allowed) {
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::ranges::all_of(text.substr(at + 1, 2), urls::grammar::hexdig_chars);
    escaped += is_escape || allowed(text[at]) ? std::string(1, text[at])
                                              : fmt::format("%{:02X}", static_cast<unsigned char>(text[at]));
  }
  return escaped;
}

std::string strict_path_or_query(std::string_view text) {
  return with_strays_escaped(text, urls::pchars + urls::grammar::lut_chars("/?"));
}

// `text` is what follows the scheme.
std::string strict_spelling(std::string_view text) {
  text = text.substr(0, text.find('#'));
  const std::size_t path = std::min(text.find_first_of("/?"), text.size());
  const std::size_t host = text.substr(0, path).rfind('@') + 1;
  const std::string credentials =
      host == 0 ? "" : with_strays_escaped(text.substr(0, host - 1), urls::pchars - '@') + "@";
  return credentials + std::string(text.substr(host, path - host)) + strict_path_or_query(text.substr(path));
}

std::string decoded_parameter(urls::pct_string_view text) {
  urls::encoding_opts as_a_form;
  as_a_form.space_as_plus = true;
  return text.decode(as_a_form);
}

template <class Visit>
void for_each_parameter(std::string_view query, Visit visit) {
  if (query.empty()) return;
  const std::string strict = strict_path_or_query(query);
  const auto parameters = urls::parse_query(strict);
  for (const auto& parameter : parameters.value()) visit(parameter);
}

}  // namespace

std::string Url::authority() const {
  const std::string whole = host_and_port(host, port);
  return port == (uses_tls ? "443" : "80") ? whole.substr(0, whole.rfind(':')) : whole;
}

std::string Url::to_string() const {
  return (uses_tls ? "https://" : "http://") + authority() + path;
}

std::optional<Url> parse_url(std::string_view text, bool forces_tls) {
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte <= ' ' || byte == 0x7f; }))
    return std::nullopt;
  const std::size_t mark = text.find("://");
  const bool has_scheme = mark != std::string_view::npos && text.find_first_of(":/?#@") == mark;
  const std::string strict = fmt::format("{}://{}", has_scheme ? text.substr(0, mark) : "http",
                                         strict_spelling(has_scheme ? text.substr(mark + 3) : text));
  const auto parsed = urls::parse_uri(strict);
  // Boost 1.81 takes what follows a port's digits for a path, as in "trace-10:30.out".
  if (!parsed || (!parsed->encoded_path().empty() && !parsed->is_path_absolute())) return std::nullopt;
  const bool is_https = parsed->scheme_id() == urls::scheme::https;
  if (!is_https && parsed->scheme_id() != urls::scheme::http) return std::nullopt;
  if (parsed->has_port() ? parsed->port_number() == 0 : !has_scheme || parsed->encoded_host().empty())
    return std::nullopt;

  Url url{.uses_tls = is_https || forces_tls, .query = std::string(parsed->encoded_query())};
  if (!parsed->encoded_userinfo().empty()) url.credentials = parsed->user() + ":" + parsed->password();
  url.host = parsed->encoded_host().empty() ? "localhost" : parsed->host_address();
  url.port = url.uses_tls ? "443" : "80";
  if (parsed->has_port()) url.port = parsed->port();
  if (!parsed->encoded_path().empty()) url.path = std::string(parsed->encoded_path());
  return url;
}

std::optional<ListenAddress> parse_listen_address(std::string_view text) {
  const std::string with_colon = (contains(text, ":") ? "" : ":") + std::string(text);
  const auto parsed = urls::parse_authority(with_colon);
  if (!parsed || parsed->has_userinfo() || (parsed->port_number() == 0 && parsed->port() != "0"))
    return std::nullopt;
  const std::string host = parsed->host_address();
  return ListenAddress{host.empty() || host == "localhost" ? "127.0.0.1" : host, parsed->port()};
}

std::string host_and_port(const std::string& host, const std::string& port) {
  return (contains(host, ":") ? "[" + host + "]" : host) + ":" + port;
}

std::optional<std::string> take_parameter(std::string& query, std::string_view name) {
  std::optional<std::string> value;
  std::vector<std::string> others;
  for_each_parameter(query, [&](const urls::param_pct_view& each) {
    if (decoded_parameter(each.key) != name) {
      others.push_back(std::string(each.key) + (each.has_value ? "=" : "") + std::string(each.value));
    } else if (!value) {
      value = decoded_parameter(each.value);
    }
  });
  query = fmt::format("{}", fmt::join(others, "&"));
  return value;
}

std::vector<std::string> parameter_values(std::string_view query) {
  std::vector<std::string> values;
  for_each_parameter(query, [&](const urls::param_pct_view& each) {
    const urls::pct_string_view value = each.has_value ? each.value : each.key;
    values.insert(values.end(), {std::string(value), decoded_parameter(value)});
  });
  return values;
}

std::string_view why_not_a_url(std::string_view text) {
  return !contains(text, "://") && parse_url("http://" + std::string(text))
             ? "is not a valid address: it needs a port, or else http:// or https://"
             : "is not a valid http or https URL";
}

void refuse_broken_url(std::string_view text) {
  if (!contains(text, "://") && argument_without_secrets(text) == text) return;
  throw UsageError("the target " + std::string(why_not_a_url(text)),
                   "For example: http://localhost:6060. In a password, write / as %2F, ? as %3F, # as %23 "
                   "and a blank as %20.");
}

}  // namespace longpole
