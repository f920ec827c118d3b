#include "runtimes/go/live/trace_stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace longpole::go {
namespace {

constexpr std::size_t kReadSize = std::size_t{64} * 1024;
// A proxy that buffers may hold back even the header until the trace ends.
constexpr Nanos kLongestBuffering = 60 * kSecond;
// From Go 1.22 on, even an idle service has answered by then.
constexpr Nanos kLongestSilence = 8 * kSecond;
// The timeout for a probe trace of a millisecond, which no proxy has cause to hold back.
constexpr Nanos kLongestProbe = 5 * kSecond;
constexpr Nanos kShortestRenewal = 100 * kMillisecond;
constexpr std::size_t kTraceHeaderSize = 16;
// Go has no "until stopped", and overflows on a huge number of seconds.
constexpr Nanos kLongestTrace = kSecond * 3600 * 24 * 365;

}  // namespace

TraceStream::TraceStream(PprofEndpoint endpoint, TraceRequest request, const StopFlag& stop,
                         Warnings& warnings)
    : endpoint_(std::move(endpoint)),
      request_(request),
      duration_(std::min(request.duration, kLongestTrace)),
      stop_(stop),
      done_(&stop),
      warnings_(warnings),
      queue_(request.max_queued_bytes) {
  if (request.with_cpu_profiler) profiler_.emplace(endpoint_, duration_, done_);
  reader_ = std::thread([this] {
    read_trace();
    response_.reset();
    done_.raise();
    queue_.close();
  });
}

Bytes TraceStream::next() {
  while (true) {
    if (const std::optional<Bytes> chunk = next_within(100 * kMillisecond)) return *chunk;
  }
}

std::optional<Bytes> TraceStream::next_within(Nanos timeout) {
  if (!queue_.wait(0)) check_lag();
  if (!queue_.wait(timeout)) return std::nullopt;
  chunk_ = queue_.pop();
  taken_ += chunk_.size();
  if (chunk_.empty() && reader_.joinable()) {
    hang_up();
    if (failure_) std::rethrow_exception(failure_);

    if (profiler_) profiler_->report(warnings_);
  }
  return chunk_;
}

// Called only when our queue is empty, since bytes that wait there cost the service nothing.
void TraceStream::check_lag() {
  const Nanos began = began_;
  if (began != kForever && guard_.is_behind(monotonic_now() - began, covered_, taken_)) is_behind_ = true;
}

void TraceStream::hang_up() {
  is_hanging_up_ = true;
  done_.raise();
  if (reader_.joinable()) reader_.join();
}

void TraceStream::read_trace() {
  try {
    open();
    began_ = monotonic_now();
    pump();
    if (stopped_at_) early_end_ = {Warning::interrupted, ""};
    if (!early_end_) renew();
  } catch (const HttpCancelled&) {
    early_end_ = done_.raised() ? EarlyEnd{Warning::interrupted, ""}
                                : EarlyEnd{Warning::fell_behind, "the trace arrived more than 5 s late"};
  } catch (const std::exception& error) {
    if (received_ == 0) failure_ = std::current_exception();
    early_end_ = {Warning::truncated, error.what()};
  }
}

// Before Go 1.22, a quiet service sends nothing until its trace ends. So if a long trace stays silent, a very
// short one is requested, to tell an old Go from a frozen service.
void TraceStream::open() {
  if (duration_ <= kLongestBuffering && request_.streaming_command.empty())
    return ask_for(duration_, duration_ + LagGuard::kMaxIdleLag);
  const Nanos usual_timeout = std::min(duration_, kLongestBuffering) + LagGuard::kMaxIdleLag;
  patient_until_ = monotonic_now() + kLongestSilence;
  try {
    return ask_for(duration_, usual_timeout);
  } catch (const HttpCancelled&) {
    if (done_.raised()) throw;
  }
  patient_until_ = kForever;
  ask_for(kMillisecond, kLongestProbe);
  std::array<std::uint8_t, kTraceHeaderSize> header{};
  read_header(header);
  ask_for(duration_, is_legacy_ ? duration_ + LagGuard::kMaxIdleLag : usual_timeout);
}

void TraceStream::ask_for(Nanos duration, Nanos header_timeout) {
  response_.reset();
  asked_at_ = monotonic_now();
  const std::string seconds = fmt::format("seconds={:.3f}", static_cast<double>(duration) / kSecond);
  response_ = get_page(endpoint_.page("trace", seconds), endpoint_.http, header_timeout,
                       [this] { return gives_up(); });
}

// Reads at least the trace's header, if there is that much.
std::size_t TraceStream::read_header(std::span<std::uint8_t> into) {
  std::size_t size = 0;
  for (std::size_t more = 1; more > 0 && size < kTraceHeaderSize; size += more)
    more = response_->read(into.subspan(size));
  is_legacy_ = request_.is_legacy(into.first(size));
  if (is_legacy_ && !request_.streaming_command.empty()) {
    throw Error(
        fmt::format("{} runs Go 1.21 or older, whose trace can be read only after it has ended; {} needs "
                    "Go 1.22 or later",
                    endpoint_.base.authority(), request_.streaming_command),
        "Build the service with a newer Go. `longpole latency` and `longpole memory` work on it as it is.");
  }
  return size;
}

void TraceStream::pump() {
  std::vector<std::uint8_t> buffer(kReadSize);
  for (std::size_t size = read_header(buffer); size > 0; size = response_->read(buffer)) {
    received_ += size;
    if (!queue_.push(Bytes(buffer).first(size))) {
      early_end_ = {Warning::fell_behind, "the trace came faster than it could be analysed or saved"};
      return;
    }
  }
}

// Runs on the reading thread, so that the gap between captures does not include analysing the last bytes.
void TraceStream::renew() {
  const Nanos now = monotonic_now();
  TraceRequest next = request_;
  next.duration = std::min(duration_, request_.renew_until - now);
  const bool ran_its_length = now - asked_at_ >= duration_ / 10 * 9;
  if (ran_its_length && next.duration >= kShortestRenewal && !done_.raised())
    next_ = std::make_unique<TraceStream>(endpoint_, next, stop_, warnings_);
}

bool TraceStream::gives_up() {
  const Nanos now = monotonic_now();
  if (!response_) return done_.raised() || now > patient_until_;
  if (!is_legacy_) return done_.raised() || is_behind_;

  // A legacy trace's clock is unknown until its end, so only the end can be late. Hanging up would lose that
  // end, so to stop early the service is asked to finish.
  if (done_.raised() && !stopped_at_) {
    stopped_at_ = now;
    response_->stop_sending();
  }
  return is_hanging_up_ || now > (stopped_at_ ? *stopped_at_ + LagGuard::kMaxLag
                                              : asked_at_ + duration_ + LagGuard::kMaxIdleLag);
}

}  // namespace longpole::go
