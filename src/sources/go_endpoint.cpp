#include "sources/go_endpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "base/bytes.h"
#include "base/text.h"

namespace longpole {
namespace {

constexpr std::chrono::milliseconds kRetryDelay{250};
constexpr std::size_t kMaxQuoted = 300;
constexpr Nanos kQuoteTimeout = 2 * kSecond;

std::string base_path(std::string path) {
  constexpr std::string_view kUsual = "/debug/pprof/";
  if (!path.ends_with('/')) path += '/';
  if (const std::size_t at = path.rfind(kUsual); at != std::string::npos)
    return path.substr(0, at + kUsual.size());
  // The pages are mounted somewhere else.
  if (const std::size_t at = path.rfind("/pprof/"); at != std::string::npos)
    return path.substr(0, at) + "/pprof/";
  if (path.ends_with("/trace/")) return path.substr(0, path.size() - std::string_view("trace/").size());
  return path + std::string(kUsual.substr(1));
}

// Removes `seconds` and keeps the rest, which may be a token.
std::optional<Nanos> take_seconds(std::string& query) {
  constexpr std::string_view kKey = "seconds=";
  const std::size_t start = ("&" + query).find("&" + std::string(kKey));
  if (start == std::string::npos) return std::nullopt;
  const std::size_t end = std::min(query.find('&', start), query.size());
  const std::string value = query.substr(start + kKey.size(), end - start - kKey.size());
  const std::optional<Nanos> duration = parse_duration(value + "s");
  if (!duration || *duration <= 0) {
    throw UsageError(fmt::format("seconds={} in the URL is not a positive number", value),
                     "Use --duration 10s.");
  }
  query.erase(start, end - start + 1);
  if (query.ends_with('&')) query.pop_back();
  return duration;
}

std::string first_words(HttpGet& response) {
  std::array<std::uint8_t, kMaxQuoted> buffer{};
  std::size_t size = 0;
  try {
    for (std::size_t more = 1; more > 0 && size < buffer.size(); size += more) {
      more = response.read(std::span(buffer).subspan(size));
    }
  } catch (const std::exception&) {
    // The status is the answer; a body that breaks off is quoted as far as it came.
  }
  std::string words(as_text(Bytes(buffer).first(size)));
  std::ranges::replace_if(
      words, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
  words.erase(words.find_last_not_of(' ') + 1);
  return words;
}

std::string next_step_after(const HttpGet& response, std::string_view words) {
  const unsigned status = response.status();
  if (contains(words, "WriteTimeout")) {
    return "Use a --duration below the server's WriteTimeout. From Go 1.23 on, there is no such limit.";
  }
  if (contains(words, "Could not enable")) {
    return "Go allows one such client at a time. Wait for the other capture to end, or stop it.\n"
           "If it is `longpole record`, ask that for a snapshot instead: pkill -USR1 -f 'longpole record'";
  }
  if (contains(words, "HTTP request to an HTTPS server")) return "Start the URL with https://.";
  if (status == 401 || status == 403 || status == 407) {
    return "Pass credentials, such as --header 'Authorization: Bearer TOKEN'.";
  }
  if (status == 404) {
    return "The service must import _ \"net/http/pprof\" and serve http.DefaultServeMux on this port. If its "
           "pages are under a prefix, give that in the URL.";
  }
  if (const std::string location = response.header("Location"); !location.empty()) {
    return fmt::format("Redirects are not followed. If {} is the right place, give that URL.", location);
  }
  return "Check the URL, the service's log, and any proxy between.";
}

}  // namespace

Url GoEndpoint::page(std::string_view name, std::string_view query) const {
  Url url = base;
  url.path += name;
  url.query = fmt::format("{}{}{}", query, query.empty() || base.query.empty() ? "" : "&", base.query);
  return url;
}

std::optional<GoEndpoint> parse_go_endpoint(std::string_view text) {
  std::optional<Url> url = parse_url(text);
  if (!url) return std::nullopt;
  url->path = base_path(url->path);
  const std::optional<Nanos> duration = take_seconds(url->query);
  return GoEndpoint{*url, {}, duration};
}

std::unique_ptr<HttpGet> get_page(const Url& page, const HttpSettings& settings, Nanos header_timeout,
                                  const std::function<bool()>& gives_up) {
  for (bool may_retry = true;; may_retry = false) {
    // Shared, because the response keeps the function after this call returns.
    const auto deadline = std::make_shared<Nanos>(kForever);
    auto response = std::make_unique<HttpGet>(page, settings, header_timeout,
                                              [=] { return gives_up() || monotonic_now() > *deadline; });
    if (response->status() == 200) return response;

    *deadline = monotonic_now() + kQuoteTimeout;
    const std::string words = first_words(*response);
    const std::string cause = fmt::format("{} answered {} {}{}{}", page.to_string(), response->status(),
                                          response->reason(), words.empty() ? "" : ": ", words);
    const std::string next_step = next_step_after(*response, words);
    if (contains(words, "WriteTimeout")) throw TooLongACapture(cause, next_step);
    if (!contains(words, "Could not enable")) throw Refusal(cause, next_step);
    if (!may_retry) throw TracerBusy(cause, next_step);
    std::this_thread::sleep_for(kRetryDelay);
  }
}

}  // namespace longpole
