#include "runtimes/go/live/page.h"

#include <fmt/format.h>

#include <vector>

namespace longpole::go {
namespace {

class GoPage final : public ByteSource {
 public:
  GoPage(const Url& url, const HttpSettings& settings, Nanos timeout, const StopFlag& stop)
      : url_(url), stop_(stop) {
    const Nanos deadline = monotonic_now() + timeout;
    response_ =
        get_page(url, settings, timeout, [this] { return stop_.raised() || monotonic_now() > deadline_; });
    deadline_ = deadline;
  }

  Bytes next() override {
    try {
      return Bytes(chunk_).first(response_->read(chunk_));
    } catch (const HttpCancelled&) {
      if (stop_.raised()) throw;
      throw Error(fmt::format("{} stalled before its end", url_.to_string()),
                  "Check the service and the link to it.");
    }
  }

 private:
  Url url_;
  const StopFlag& stop_;
  Nanos deadline_ = kForever;
  std::unique_ptr<HttpGet> response_;
  std::vector<std::uint8_t> chunk_ = std::vector<std::uint8_t>(std::size_t{64} * 1024);
};

}  // namespace

std::unique_ptr<ByteSource> open_page(const PprofEndpoint& endpoint, std::string_view name,
                                      std::string_view query, Nanos timeout, const StopFlag& stop) {
  return std::make_unique<GoPage>(endpoint.page(name, query), endpoint.http, timeout, stop);
}

}  // namespace longpole::go
