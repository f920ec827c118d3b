#include "runtimes/go/live/renewed_trace.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace longpole {
namespace {

class RenewedGoTrace final : public ByteSource {
 public:
  RenewedGoTrace(std::unique_ptr<GoTraceStream> first, Warnings& warnings)
      : stream_(std::move(first)), warnings_(warnings) {}

  Bytes next() override {
    joined_.clear();
    while (joined_.empty() && stream_) {
      const Bytes chunk = read();
      if (!is_trace_) is_trace_ = go_trace::parse_header(chunk).has_value();
      // Our reader can then say what it is.
      if (!*is_trace_) return chunk;
      if (chunk.empty()) {
        joiner_.end_capture();
        stream_ = stream_->take_next();
        capture_starts_at_.reset();
      } else {
        if (!capture_starts_at_) capture_starts_at_ = covered_;
        joiner_.feed(chunk);
      }
      if (joiner_.failure().empty()) continue;
      warnings_.add(Warning::truncated, joiner_.failure());
      stream_.reset();
    }
    return joined_;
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
      warnings_.add(Warning::truncated, error.what());
      return {};
    }
  }

  std::unique_ptr<GoTraceStream> stream_;
  Warnings& warnings_;
  std::optional<bool> is_trace_;
  std::vector<std::uint8_t> joined_;
  go::CaptureJoiner joiner_{
      [this](Bytes bytes) { joined_.insert(joined_.end(), bytes.begin(), bytes.end()); }};
  Nanos covered_ = 0;
  std::optional<Nanos> capture_starts_at_;  // The current one, in the whole trace's time.
};

}  // namespace

std::unique_ptr<ByteSource> open_renewed_go_trace(const GoEndpoint& endpoint, const GoTraceRequest& request,
                                                  const StopFlag& stop, Warnings& warnings,
                                                  Nanos longest_capture) {
  if (request.duration <= longest_capture)
    return std::make_unique<GoTraceStream>(endpoint, request, stop, warnings);
  GoTraceRequest first = request;
  first.duration = longest_capture;
  const Nanos now = monotonic_now();
  first.renew_until = now + std::min(request.duration, kForever - now);
  return std::make_unique<RenewedGoTrace>(std::make_unique<GoTraceStream>(endpoint, first, stop, warnings),
                                          warnings);
}

}  // namespace longpole
