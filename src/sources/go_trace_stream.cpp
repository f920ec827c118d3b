#include "sources/go_trace_stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace longpole {
namespace {

constexpr std::size_t kReadSize = std::size_t{64} * 1024;
// A proxy that buffers may hold back even the header until the trace ends.
constexpr Nanos kLongestBuffering = 60 * kSecond;
// Go has no "until stopped", and overflows on a huge number of seconds.
constexpr Nanos kLongestTrace = kSecond * 3600 * 24 * 365;

}  // namespace

GoTraceStream::GoTraceStream(GoEndpoint endpoint, GoTraceRequest request, const StopFlag& stop,
                             Warnings& warnings)
    : endpoint_(std::move(endpoint)),
      duration_(std::min(request.duration, kLongestTrace)),
      done_(&stop),
      warnings_(warnings),
      queue_(request.max_queued_bytes) {
  if (request.with_cpu_profiler) profiler_.emplace(endpoint_, duration_, done_);
  reader_ = std::thread([this] {
    read_trace();
    done_.raise();
    queue_.close();
  });
}

Bytes GoTraceStream::next() {
  while (true) {
    if (const std::optional<Bytes> chunk = next_within(kSecond)) return *chunk;
  }
}

std::optional<Bytes> GoTraceStream::next_within(Nanos timeout) {
  if (!queue_.wait(timeout)) return std::nullopt;
  chunk_ = queue_.pop();
  if (chunk_.empty() && reader_.joinable()) {
    hang_up();
    if (failure_) std::rethrow_exception(failure_);
    if (early_end_) warnings_.add(early_end_->warning, early_end_->detail);
    if (profiler_) profiler_->report(warnings_);
  }
  return chunk_;
}

void GoTraceStream::hang_up() {
  done_.raise();
  if (reader_.joinable()) reader_.join();
}

void GoTraceStream::read_trace() {
  const std::string seconds = fmt::format("seconds={:.3f}", static_cast<double>(duration_) / kSecond);
  const Nanos header_timeout = std::min(duration_, kLongestBuffering) + LagGuard::kMaxIdleLag;
  try {
    const auto response = get_page(endpoint_.page("trace", seconds), endpoint_.http, header_timeout,
                                   [this] { return done_.raised() || is_behind(); });
    began_ = monotonic_now();
    pump(*response);
  } catch (const HttpCancelled&) {
    early_end_ = done_.raised() ? EarlyEnd{Warning::interrupted, ""}
                                : EarlyEnd{Warning::fell_behind, "the trace arrived more than 5 s late"};
  } catch (const std::exception& error) {
    if (received_ == 0) failure_ = std::current_exception();
    early_end_ = {Warning::truncated, error.what()};
  }
}

void GoTraceStream::pump(HttpGet& response) {
  std::vector<std::uint8_t> buffer(kReadSize);
  while (const std::size_t size = response.read(buffer)) {
    received_ += size;
    if (!queue_.push(Bytes(buffer).first(size))) {
      early_end_ = {Warning::fell_behind, "the trace came faster than it could be analysed or saved"};
      return;
    }
  }
}

bool GoTraceStream::is_behind() {
  return began_ && guard_.is_behind(monotonic_now() - *began_, covered_, received_);
}

}  // namespace longpole
