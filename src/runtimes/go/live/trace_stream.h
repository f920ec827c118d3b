// A Go service's live trace. One thread does nothing but read it, and hangs up rather than fall behind.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>

#include "base/stop_flag.h"
#include "base/warnings.h"
#include "io/byte_source.h"
#include "io/chunk_queue.h"
#include "runtimes/go/live/cpu_profiler_hold.h"
#include "runtimes/go/live/endpoint.h"
#include "runtimes/go/live/lag_guard.h"

namespace longpole::go {

struct TraceRequest {
  Nanos duration = 0;
  bool with_cpu_profiler = false;
  std::size_t max_queued_bytes = std::size_t{64} << 20;
  // Recognises from its header a legacy trace, which can be read only once it has ended.
  bool (*is_legacy)(Bytes) = [](Bytes /*start*/) { return false; };
  // If not empty, a legacy trace is refused, with an error that names this command.
  std::string_view streaming_command;
  // Until this time on our clock, a capture that runs its full length is followed at once by another.
  Nanos renew_until = 0;
};

// Connects in the background. Reading throws Error if the trace cannot be started. Tracing in the target
// stops when `stop` is raised or the stream is destroyed.
class TraceStream final : public ByteSource {
 public:
  TraceStream(PprofEndpoint endpoint, TraceRequest request, const StopFlag& stop, Warnings& warnings);
  ~TraceStream() override { hang_up(); }

  Bytes next() override;
  // Nothing if the time ran out first.
  std::optional<Bytes> next_within(Nanos timeout);
  void note_clock(Nanos covered) override { covered_ = covered; }

  // Known once the stream has ended.
  [[nodiscard]] std::optional<EarlyEnd> early_end() const override {
    return reader_.joinable() ? std::nullopt : early_end_;
  }
  // Once the stream has ended: the capture that follows it, if there is one.
  std::unique_ptr<TraceStream> take_next() { return std::move(next_); }

 private:
  void check_lag();
  void hang_up();
  void read_trace();
  void open();
  void ask_for(Nanos duration, Nanos header_timeout);
  std::size_t read_header(std::span<std::uint8_t> into);
  void pump();
  void renew();
  bool gives_up();

  PprofEndpoint endpoint_;
  TraceRequest request_;
  Nanos duration_;
  const StopFlag& stop_;
  StopFlag done_;
  Warnings& warnings_;
  ChunkQueue queue_;
  ChunkQueue::Chunk chunk_;
  LagGuard guard_;
  Nanos covered_ = 0;
  std::uint64_t taken_ = 0;  // In bytes.
  std::atomic<Nanos> began_ = kForever;
  std::atomic<bool> is_behind_ = false;
  std::atomic<bool> is_hanging_up_ = false;

  // These belong to the reading thread until it is joined.
  std::unique_ptr<HttpGet> response_;
  Nanos asked_at_ = 0;
  Nanos patient_until_ = kForever;  // The deadline for the response's header.
  std::optional<Nanos> stopped_at_;
  bool is_legacy_ = false;
  std::uint64_t received_ = 0;
  std::exception_ptr failure_;
  std::optional<EarlyEnd> early_end_;
  std::unique_ptr<TraceStream> next_;

  std::optional<CpuProfilerHold> profiler_;
  std::thread reader_;
};

}  // namespace longpole::go
