#include "net/http_settings.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/beast/core/string.hpp>
#include <cerrno>
#include <fstream>
#include <optional>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "base/home_folder.h"
#include "base/text.h"

namespace longpole {
namespace {

constexpr std::size_t kLargestHeaderFile = std::size_t{64} * 1024;

std::string base64(std::string_view text) {
  std::vector<std::uint8_t> encoded((text.size() + 2) / 3 * 4 + 1);
  const int size = EVP_EncodeBlock(encoded.data(), as_bytes(text).data(), static_cast<int>(text.size()));
  return std::string(as_text(Bytes(encoded).first(size)));
}

// A value is required: without one, the quotes were forgotten, and the secret has become the next argument.
std::optional<HttpHeader> parse_header(const std::string& text) {
  const std::size_t colon = text.find(':');
  const auto is_control = [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7f; };
  if (colon == std::string::npos || colon == 0 || text.find_first_of(" \t") < colon ||
      std::ranges::any_of(text, is_control))
    return std::nullopt;
  HttpHeader header{text.substr(0, colon), boost::trim_copy(text.substr(colon + 1))};
  return header.value.empty() ? std::nullopt : std::optional(std::move(header));
}

void set_header(std::vector<HttpHeader>& headers, const HttpHeader& header) {
  std::erase_if(headers,
                [&](const HttpHeader& each) { return boost::beast::iequals(each.name, header.name); });
  headers.push_back(header);
}

std::vector<HttpHeader> read_headers(const std::string& path) {
  constexpr const char* kHowToWrite = "Give a UTF-8 file with lines such as: Authorization: Bearer TOKEN";
  std::ifstream file(path, std::ios::binary);
  std::string text(kLargestHeaderFile, '\0');
  if (file.read(text.data(), static_cast<std::streamsize>(text.size())))
    throw UsageError(fmt::format("names {}, which is too large to hold headers", path), kHowToWrite);
  if (const int code = errno; !file.eof()) {
    throw UsageError(fmt::format("cannot read {}: {}", path, describe_errno(code)),
                     code == EACCES ? "Let longpole's user read it. The systemd unit passes "
                                      "/etc/longpole/headers on as /run/credentials/longpole.service/headers."
                                    : kHowToWrite);
  }
  text.resize(file.gcount());

  std::vector<std::string> lines;
  std::vector<HttpHeader> headers;
  for (std::string& line : boost::split(lines, without_utf8_mark(text), boost::is_any_of("\n"))) {
    boost::trim(line);
    if (line.empty()) continue;
    const std::optional<HttpHeader> header = parse_header(line);
    if (!header) {
      throw UsageError(
          fmt::format("needs a name, a colon and a value on line {} of {}", &line - lines.data() + 1, path),
          kHowToWrite);
    }
    headers.push_back(*header);
  }
  if (headers.empty()) throw UsageError(fmt::format("names {}, which is empty", path), kHowToWrite);
  return headers;
}

}  // namespace

void HttpSettings::add_headers(const std::string& text) {
  if (text.starts_with('@')) {
    header_files.push_back(text == "@-" ? "/dev/stdin" : with_home_expanded(text.substr(1)));
    for (const HttpHeader& header : read_headers(header_files.back())) set_header(headers, header);
    return;
  }
  const std::optional<HttpHeader> header = parse_header(text);
  if (!header) {
    throw UsageError("needs a name, a colon and a value, on one line",
                     "Put it in quotes, as in 'Authorization: Bearer TOKEN', or give @FILE.");
  }
  set_header(headers, *header);
}

void HttpSettings::override_with(const HttpSettings& others) {
  // A new certificate cannot use the old one's key.
  if (!others.cert_file.empty()) key_file.clear();
  for (const auto path : {&HttpSettings::ca_file, &HttpSettings::cert_file, &HttpSettings::key_file,
                          &HttpSettings::unix_socket}) {
    if (!(others.*path).empty()) this->*path = others.*path;
  }
  for (const HttpHeader& header : others.headers) set_header(headers, header);
}

std::vector<HttpHeader> HttpSettings::headers_for(const Url& url) const {
  std::vector<HttpHeader> all{{"Host", url.authority()}, {"User-Agent", "longpole"}};
  if (!url.credentials.empty()) all.push_back({"Authorization", "Basic " + base64(url.credentials)});
  for (const HttpHeader& header : headers) set_header(all, header);
  return all;
}

std::vector<std::string> HttpSettings::secrets_for(const Url& url) const {
  std::vector<std::string> secrets = parameter_values(url.query);
  if (const std::size_t colon = url.credentials.find(':'); colon != std::string::npos) {
    secrets.insert(secrets.end(), {url.credentials.substr(0, colon), url.credentials.substr(colon + 1),
                                   base64(url.credentials)});
  }
  for (const HttpHeader& header : headers) {
    // A server may repeat a token without its scheme, or one cookie of several.
    std::vector<std::string> parts;
    boost::split(parts, header.value, boost::is_any_of(" ;,=\""));
    secrets.push_back(header.value);
    secrets.insert(secrets.end(), parts.begin(), parts.end());
  }
  return secrets;
}

}  // namespace longpole
