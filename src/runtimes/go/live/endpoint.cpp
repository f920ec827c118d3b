#include "runtimes/go/live/endpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <span>
#include <thread>
#include <vector>

#include "base/bytes.h"
#include "base/secrets.h"
#include "base/text.h"

namespace longpole::go {
namespace {

constexpr std::chrono::milliseconds kRetryDelay{250};
constexpr std::size_t kMaxQuoted = 300;
constexpr Nanos kQuoteTimeout = 2 * kSecond;
// Enough that a secret which begins in the quoted part is seen whole.
constexpr std::size_t kMaxRead = std::size_t{16} * 1024;
constexpr auto kStandardPages =
    std::to_array<std::string_view>({"allocs", "block", "cmdline", "goroutine", "goroutineleak", "heap",
                                     "mutex", "profile", "symbol", "threadcreate", "trace"});

bool is_standard_page(std::string_view name) {
  return std::ranges::count(kStandardPages, name) > 0;
}

// Removes the page's name from `path`, leaving the pprof folder, and returns that name.
std::string take_page(std::string& path) {
  constexpr std::string_view kUsual = "/debug/pprof/";
  if (!path.ends_with('/')) path += '/';
  const std::size_t last = path.substr(0, path.size() - 1).rfind('/') + 1;
  const std::string name = path.substr(last, path.size() - last - 1);
  std::size_t page = path.size();
  if (const std::size_t usual = path.rfind(kUsual); usual != std::string::npos) {
    page = usual + kUsual.size();
  } else if (name == "trace" || (path.substr(0, last).ends_with("/pprof/") &&
                                 is_standard_page(name.substr(0, name.find("%20"))))) {
    page = last;  // The pages are mounted somewhere else.
  } else if (name != "pprof") {
    path += kUsual.substr(1);
    return {};
  }
  std::string given = path.substr(page, path.size() - page - 1);
  path.erase(page);
  return given;
}

// Takes out net/http/pprof's own options and keeps the rest, which may be a token.
void take_options(PprofEndpoint& endpoint) {
  std::string& query = endpoint.base.query;
  if (const std::optional<std::string> seconds = take_parameter(query, "seconds")) {
    endpoint.has_seconds = true;
    endpoint.duration = parse_duration(*seconds + "s");
    if (!endpoint.duration || *endpoint.duration <= 0)
      throw UsageError("seconds in the URL is not a positive number", "Use --duration 10s.");
  }
  const std::string gc = take_parameter(query, "gc").value_or("");
  int wanted = 0;
  endpoint.forces_gc =
      std::from_chars(gc.data(), gc.data() + gc.size(), wanted).ptr == gc.data() + gc.size() && wanted > 0;
  // `debug` only asks for the same profile as text, so it is dropped.
  take_parameter(query, "debug");
}

std::string first_words(HttpGet& response) {
  std::vector<std::uint8_t> buffer(kMaxRead);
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

std::string next_step_after(const HttpGet& response, std::string_view words,
                            std::span<const std::string> sent) {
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
  if (contains(words, "required SSL certificate"))
    return "Give a client certificate, with --cert FILE and --key FILE.";
  if (status == 404 && contains(words, "Unknown profile")) {
    return "The service has pprof pages, but not this one; the folder's index page lists them. If it has "
           "another name there, give its whole URL. etcd 3.4 has its trace at /debug/pprof/trace%20";
  }
  if (status == 404) {
    return "The service must import _ \"net/http/pprof\" and serve http.DefaultServeMux on this port. If its "
           "pages are under a prefix, give that in the URL.";
  }
  if (const std::string location = response.header("Location"); !location.empty()) {
    return fmt::format("Redirects are not followed. If {} is the right place, give that URL.",
                       without_echoes(location, sent));
  }
  return "Check the URL, the service's log, and any proxy between.";
}

}  // namespace

Url PprofEndpoint::page(std::string_view name, std::string_view query) const {
  Url url = base;
  url.path += name == "trace" && !given_page.empty() && !is_standard_page(given_page) ? given_page : name;
  url.query = fmt::format("{}{}{}", query, query.empty() || base.query.empty() ? "" : "&", base.query);
  return url;
}

std::optional<PprofEndpoint> parse_pprof_endpoint(std::string_view text, const HttpSettings& http) {
  // A socket needs no port.
  const bool is_bare = !http.unix_socket.empty() && text.substr(0, text.find_first_of("/?")) == "localhost";
  const std::optional<Url> url = parse_url((is_bare ? "http://" : "") + std::string(text), http.wants_tls());
  if (!url) return std::nullopt;
  PprofEndpoint endpoint{*url, http};
  endpoint.given_page = take_page(endpoint.base.path);
  take_options(endpoint);
  return endpoint;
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
    const std::vector<std::string> sent = settings.secrets_for(page);
    const std::string cause = fmt::format("{} answered {} {}{}{}", page.to_string(), response->status(),
                                          without_echoes(response->reason(), sent), words.empty() ? "" : ": ",
                                          without_echoes(words, sent).substr(0, kMaxQuoted));
    const std::string next_step = next_step_after(*response, words, sent);
    if (contains(words, "WriteTimeout")) throw TooLongACapture(cause, next_step);
    if (!contains(words, "Could not enable")) throw Refusal(cause, next_step);
    if (!may_retry) throw TracerBusy(cause, next_step);
    std::this_thread::sleep_for(kRetryDelay);
  }
}

}  // namespace longpole::go
