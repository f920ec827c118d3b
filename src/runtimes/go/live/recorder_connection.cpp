#include "runtimes/go/live/recorder_connection.h"

#include <fmt/format.h>

#include <utility>

#include "formats/file_format.h"
#include "runtimes/go/live/answers.h"
#include "runtimes/go/live/capture_windows.h"
#include "runtimes/go/live/cpu_profiler_hold.h"
#include "runtimes/go/live/generation_cutter.h"
#include "runtimes/go/live/heap_profiler.h"
#include "runtimes/go/live/stall_watch.h"
#include "runtimes/go/live/trace_stream.h"
#include "runtimes/go/order/capture_joiner.h"
#include "runtimes/go/traits.h"

namespace longpole::go {
namespace {

constexpr Nanos kLongestChunkWait = 100 * kMillisecond;
constexpr std::size_t kMaxQueuedBytes = std::size_t{32} << 20;

class GoConnection final : public Connection {
 public:
  GoConnection(const PprofEndpoint& endpoint, Continuity& continuity, const ConnectionContext& context)
      : endpoint_(endpoint), continuity_(continuity), context_(context), cutter_(context) {
    open();
    if (context.heap != nullptr) heap_growth_ = follow_heap_growth(endpoint, context.stop);
  }

  std::optional<ConnectionEnd> pump() override {
    std::optional<Bytes> chunk;
    try {
      chunk = stream_->next_within(kLongestChunkWait);
    } catch (const TooLongACapture&) {
      if (!continuity_.windows.on_refused()) throw;
      profiler_.reset();
      open();
    } catch (const Error& error) {
      if (!is_attached_) throw;
      cutter_.finish(false);
      return ConnectionEnd{ConnectionEnd::Kind::broken, error.what()};
    }
    if (profiler_) profiler_->report(context_.warnings);
    if (!chunk) {
      stalls_.waited_in_vain(kLongestChunkWait);
      return std::nullopt;
    }
    if (chunk->empty()) return end();
    if (!is_attached_) check_format(*chunk);
    cutter_.feed(*chunk);
    stream_->note_clock(cutter_.reader().clock());
    stalls_.received(cutter_.take_longest_generation());
    note_generations();
    if (cutter_.has_met_another_process()) {
      cutter_.finish(false);
      return ConnectionEnd{ConnectionEnd::Kind::broken, kAnotherProcessAnswered};
    }
    if (!cutter_.reader().lost_framing()) return std::nullopt;
    cutter_.finish(false);
    return ConnectionEnd{ConnectionEnd::Kind::hung_up, "its trace could not be read"};
  }

  [[nodiscard]] bool is_attached() const override { return is_attached_; }
  [[nodiscard]] std::optional<bool> is_same_process() const override { return is_same_process_; }
  std::optional<CaptureGap> take_capture_gap() override {
    const std::optional<Nanos> gap = cutter_.take_gap();
    if (!gap) return std::nullopt;
    const CaptureWindows& windows = continuity_.windows;
    return CaptureGap{*gap, windows.is_shortened() ? "its server allows captures of only about " +
                                                         format_duration(windows.length())
                                                   : ""};
  }
  std::optional<Stall> take_stall() override { return stalls_.take(); }
  [[nodiscard]] Nanos now() const override { return monotonic_now() - began_at_; }
  bool prepare_snapshot(Nanos time) override { return cutter_.covered() >= time; }

  RingSnapshot snapshot_ring(Nanos /*focus*/) override {
    return {.runtime = &kTraits,
            .start = start_,
            .pieces = context_.ring.pieces(),
            .compose = [header = cutter_.header()](
                           const Pieces& pieces,
                           const ByteOutput& output) { compose_trace(header, pieces, output); },
            .fetch_heap_growth = heap_growth_,
            .level = level_,
            .pieces_are_generations = true};
  }

  // The full level is used only after a trigger, since nobody else can take a CPU profile
  // while we hold the profiler.
  Level affordable_level(bool is_raised) override { return is_raised ? Level::full : Level::light; }

  Level set_level(Level level) override {
    if (level == Level::full && !profiler_)
      profiler_.emplace(endpoint_, continuity_.windows.length(), context_.stop);
    if (level != Level::full) profiler_.reset();
    return level_ = level;
  }

 private:
  void open() {
    asked_at_ = monotonic_now();
    if (!is_attached_) {
      began_at_ = asked_at_;
      start_ = wall_now();
    }
    const TraceRequest request{.duration = continuity_.windows.length(),
                               .max_queued_bytes = kMaxQueuedBytes,
                               .is_legacy = go_trace::is_legacy,
                               .streaming_command = "record",
                               .renew_until = kForever};
    stream_ = std::make_unique<TraceStream>(endpoint_, request, context_.stop, context_.warnings);
  }

  void check_format(Bytes chunk) {
    std::vector<std::uint8_t> start = cutter_.header();
    start.insert(start.end(), chunk.begin(), chunk.end());
    const FileType type = type_of_answer(endpoint_, start);
    is_attached_ = type.format == Format::trace;
    if (is_attached_ || start.size() < go_trace::kHeaderSize) return;
    throw Error(fmt::format("the answer from {} is {}", endpoint_.base.authority(), type.description),
                kNotThePprofPages);
  }

  void note_generations() {
    if (cutter_.first_number() == 0) return;
    if (!is_same_process_) {
      is_same_process_ =
          continuity_.last_generation != 0 && cutter_.first_number() > continuity_.last_generation;
      const Nanos cut_after = std::exchange(continuity_.cut_after, 0);
      if (cut_after != 0 && *is_same_process_) continuity_.windows.on_cut(cut_after);
    }
    continuity_.last_generation = cutter_.last_number();
  }

  std::optional<ConnectionEnd> end() {
    const std::optional<EarlyEnd> early = stream_->early_end();
    if (!is_attached_ && !context_.stop.raised()) {
      throw Error(early ? early->detail : endpoint_.base.authority() + " sent no trace", kNotThePprofPages);
    }
    const Nanos age = monotonic_now() - asked_at_;
    if (std::unique_ptr<TraceStream> next = stream_->take_next()) {
      stream_ = std::move(next);
      asked_at_ = monotonic_now();
      const Nanos length = continuity_.windows.length();
      continuity_.windows.on_completed();
      if (continuity_.windows.length() != length) {
        stream_.reset();
        open();
      }
      cutter_.begin_next_capture();
      note_generations();
      return std::nullopt;
    }
    cutter_.finish(!early);
    note_generations();
    if (early && early->reason == Warning::fell_behind) {
      context_.warnings.add(early->reason, early->detail);
      stalls_.hung_up_on_lag();
      return ConnectionEnd{ConnectionEnd::Kind::stalled, early->detail};
    }
    if (early && early->reason != Warning::truncated)
      return ConnectionEnd{ConnectionEnd::Kind::hung_up, early->detail};
    // A capture may run out just as we stop.
    if (!early && context_.stop.raised()) return ConnectionEnd{ConnectionEnd::Kind::hung_up, ""};
    if (cutter_.first_number() == 0) {
      // No generation was whole, so all we know is that the process has had at least one.
      continuity_.last_generation = std::max<std::uint64_t>(continuity_.last_generation, 1);
      continuity_.windows.on_cut(age);
    } else {
      continuity_.cut_after = age;
    }
    return ConnectionEnd{ConnectionEnd::Kind::broken, early ? early->detail : "the server ended the capture"};
  }

  const PprofEndpoint& endpoint_;
  Continuity& continuity_;
  ConnectionContext context_;
  GenerationCutter cutter_;
  StallWatch stalls_;

  std::unique_ptr<TraceStream> stream_;
  std::optional<CpuProfilerHold> profiler_;
  std::function<HeapProfile(StackTable&)> heap_growth_;
  Level level_ = Level::light;
  Nanos began_at_ = 0;
  Nanos asked_at_ = 0;  // When the current capture was requested.
  WallTime start_{};
  bool is_attached_ = false;
  std::optional<bool> is_same_process_;
};

}  // namespace

std::unique_ptr<Connection> connect_recorder(const PprofEndpoint& endpoint, Continuity& continuity,
                                             const ConnectionContext& context) {
  return std::make_unique<GoConnection>(endpoint, continuity, context);
}

}  // namespace longpole::go
