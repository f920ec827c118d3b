// A Go service's net/http/pprof pages.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/time.h"
#include "net/http_client.h"
#include "net/url.h"

namespace longpole::go {

struct PprofEndpoint {
  Url base;  // Its path ends in a slash: "/debug/pprof/".
  HttpSettings http;
  std::optional<Nanos> duration;  // From --duration, or else from `seconds` in the URL.
  // The remaining fields come from the URL as given.
  std::string given_page;  // What follows the base, encoded; empty if it names no page.
  bool has_seconds = false;
  bool forces_gc = false;

  // Some services have their trace under another name, as etcd 3.4 has "trace%20". So if the given page is
  // not one of net/http/pprof's, it is used in place of "trace".
  [[nodiscard]] Url page(std::string_view name, std::string_view query = {}) const;
};

// Takes a host and port, the index page or any page under it, each with any path prefix. Throws UsageError
// for a bad `seconds`.
std::optional<PprofEndpoint> parse_pprof_endpoint(std::string_view text, const HttpSettings& http = {});

// The server answered, but not with 200. The message quotes the server.
class Refusal : public Error {
 public:
  using Error::Error;
};

// Another client has the tracer or the profiler.
class TracerBusy : public Refusal {
 public:
  using Refusal::Refusal;
};

class TooLongACapture : public Refusal {
 public:
  using Refusal::Refusal;
};

// Throws Refusal, Error or HttpCancelled. A page that is busy is asked once more, since a client that has
// just left may still hold it.
std::unique_ptr<HttpGet> get_page(const Url& page, const HttpSettings& settings, Nanos header_timeout,
                                  const std::function<bool()>& gives_up);

}  // namespace longpole::go
