#include "sources/go_trace_stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "sources/chunk_queue.h"
#include "sources/lag_guard.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxQueuedBytes = std::size_t{64} << 20;
constexpr std::size_t kReadSize = std::size_t{64} * 1024;
// A proxy that buffers may hold back even the header until the trace ends.
constexpr Nanos kLongestBuffering = 60 * kSecond;

// Go has no "until stopped", and overflows on a huge number of seconds.
constexpr Nanos kLongestTrace = kSecond * 3600 * 24 * 365;

class GoTraceStream final : public ByteSource {
 public:
  GoTraceStream(GoEndpoint endpoint, GoTraceRequest request, const StopFlag& stop, Warnings& warnings)
      : endpoint_(std::move(endpoint)),
        duration_(std::min(request.duration, kLongestTrace)),
        done_(&stop),
        warnings_(warnings) {
    if (request.with_cpu_profiler) profiler_ = std::thread([this] { hold_profiler(); });
    reader_ = std::thread([this] {
      read_trace();
      done_.raise();
      queue_.close();
    });
  }

  ~GoTraceStream() override { hang_up(); }

  Bytes next() override {
    chunk_ = queue_.pop();
    if (chunk_.empty() && reader_.joinable()) {
      hang_up();
      if (failure_) std::rethrow_exception(failure_);
      if (early_end_) warnings_.add(early_end_->first, early_end_->second);
      if (!profiler_problem_.empty()) warnings_.add(Warning::cpu_profiler_unavailable, profiler_problem_);
    }
    return chunk_;
  }

  void note_clock(Nanos covered) override { covered_ = covered; }

 private:
  void hang_up() {
    done_.raise();
    if (reader_.joinable()) reader_.join();
    if (profiler_.joinable()) profiler_.join();
  }

  void read_trace() {
    const std::string seconds = fmt::format("seconds={:.3f}", static_cast<double>(duration_) / kSecond);
    const Nanos header_timeout = std::min(duration_, kLongestBuffering) + LagGuard::kMaxIdleLag;
    try {
      const auto response = get_page(endpoint_.page("trace", seconds), endpoint_.http, header_timeout,
                                     [this] { return done_.raised() || is_behind(); });
      began_ = monotonic_now();
      pump(*response);
    } catch (const HttpCancelled&) {
      early_end_ = done_.raised() ? std::pair(Warning::interrupted, "")
                                  : std::pair(Warning::fell_behind, "the trace arrived more than 5 s late");
    } catch (const std::exception& error) {
      if (received_ == 0) failure_ = std::current_exception();
      early_end_ = {Warning::truncated, error.what()};
    }
  }

  void pump(HttpGet& response) {
    std::vector<std::uint8_t> buffer(kReadSize);
    while (const std::size_t size = response.read(buffer)) {
      received_ += size;
      if (!queue_.push(Bytes(buffer).first(size))) {
        early_end_ = {Warning::fell_behind, "the trace came faster than it could be analysed or saved"};
        return;
      }
    }
  }

  bool is_behind() { return began_ && guard_.is_behind(monotonic_now() - *began_, covered_, received_); }

  // The profile itself is not wanted, so this hangs up as soon as the trace has ended.
  void hold_profiler() {
    const Nanos whole_seconds = (duration_ + kSecond - 1) / kSecond;
    try {
      get_page(endpoint_.page("profile", fmt::format("seconds={}", whole_seconds)), endpoint_.http,
               duration_ + kLongestBuffering, [this] { return done_.raised(); });
    } catch (const Refusal& refusal) {
      profiler_problem_ = refusal.what();
    } catch (const std::exception&) {
      // It was cancelled, or the service is gone, which the trace reports.
    }
  }

  GoEndpoint endpoint_;
  Nanos duration_;
  StopFlag done_;
  Warnings& warnings_;
  ChunkQueue queue_{kMaxQueuedBytes};
  ChunkQueue::Chunk chunk_;
  std::atomic<Nanos> covered_ = 0;

  // These belong to the two threads until they are joined.
  std::optional<Nanos> began_;
  LagGuard guard_;
  std::uint64_t received_ = 0;
  std::exception_ptr failure_;
  std::optional<std::pair<Warning, std::string>> early_end_;
  std::string profiler_problem_;

  std::thread profiler_;
  std::thread reader_;
};

}  // namespace

std::unique_ptr<ByteSource> stream_go_trace(const GoEndpoint& endpoint, GoTraceRequest request,
                                            const StopFlag& stop, Warnings& warnings) {
  return std::make_unique<GoTraceStream>(endpoint, request, stop, warnings);
}

}  // namespace longpole
