#include "runtimes/go/live/renewed_trace.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace longpole::go {
namespace {

class RenewedTrace final : public ByteSource {
 public:
  explicit RenewedTrace(std::unique_ptr<TraceStream> first) : stream_(std::move(first)) {}

  Bytes next() override {
    joined_.clear();
    while (joined_.empty() && stream_) {
      const Bytes chunk = read();
      if (!is_trace_) is_trace_ = go_trace::parse_header(chunk).has_value();
      // Anything but a trace is passed on unchanged, so that the reader can say what it is.
      if (!*is_trace_) return chunk;
      if (chunk.empty()) {
        joiner_.end_capture();
        if (!early_end_) early_end_ = stream_->early_end();
        stream_ = stream_->take_next();
        capture_starts_at_.reset();
      } else {
        if (!capture_starts_at_) capture_starts_at_ = covered_;
        joiner_.feed(chunk);
      }
      if (joiner_.failure().empty()) continue;
      early_end_ = {Warning::truncated, joiner_.failure()};
      stream_.reset();
    }
    return joined_;
  }

  [[nodiscard]] std::optional<EarlyEnd> early_end() const override {
    return stream_ ? stream_->early_end() : early_end_;
  }

  void note_clock(Nanos covered) override {
    covered_ = covered;
    if (stream_ && capture_starts_at_) stream_->note_clock(covered - *capture_starts_at_);
  }

 private:
  Bytes read() {
    try {
      return stream_->next();
    } catch (const Error& error) {
      if (!is_trace_) throw;
      early_end_ = {Warning::truncated, error.what()};
      return {};
    }
  }

  std::unique_ptr<TraceStream> stream_;
  std::optional<EarlyEnd> early_end_;
  std::optional<bool> is_trace_;
  std::vector<std::uint8_t> joined_;
  CaptureJoiner joiner_{[this](Bytes bytes) { joined_.insert(joined_.end(), bytes.begin(), bytes.end()); }};
  Nanos covered_ = 0;
  std::optional<Nanos> capture_starts_at_;  // Of the current capture, in the whole trace's time.
};

}  // namespace

std::unique_ptr<ByteSource> open_renewed_trace(const PprofEndpoint& endpoint, const TraceRequest& request,
                                               const StopFlag& stop, Warnings& warnings,
                                               Nanos longest_capture) {
  if (request.duration <= longest_capture)
    return std::make_unique<TraceStream>(endpoint, request, stop, warnings);
  TraceRequest first = request;
  first.duration = longest_capture;
  const Nanos now = monotonic_now();
  first.renew_until = now + std::min(request.duration, kForever - now);
  return std::make_unique<RenewedTrace>(std::make_unique<TraceStream>(endpoint, first, stop, warnings));
}

}  // namespace longpole::go
