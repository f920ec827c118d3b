#include "recorder/go_target.h"

#include <fmt/format.h>

#include <utility>

#include "queries/memory/go_heap_capture.h"
#include "queries/sources/input.h"
#include "queries/sources/recognize.h"
#include "recorder/generation_cutter.h"
#include "runtimes/go/live/capture_windows.h"
#include "runtimes/go/live/cpu_profiler_hold.h"
#include "runtimes/go/live/trace_stream.h"
#include "runtimes/go/order/capture_joiner.h"

namespace longpole {
namespace {

constexpr Nanos kLongestChunkWait = 100 * kMillisecond;
constexpr std::size_t kMaxQueuedBytes = std::size_t{32} << 20;

// What one connection leaves for the next.
struct Continuity {
  CaptureWindows windows;
  // Go numbers generations on from one capture to the next, and from 1 again after a restart.
  std::uint64_t last_generation = 0;
  Nanos cut_after = 0;
};

class GoConnection final : public Connection {
 public:
  GoConnection(const GoEndpoint& endpoint, Continuity& continuity, const ConnectionContext& context)
      : endpoint_(endpoint), continuity_(continuity), context_(context), cutter_(context) {
    open();
    if (context.heap != nullptr) heap_growth_ = follow_heap_growth(endpoint, context.stop);
  }

  std::optional<Ending> pump() override {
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
      return Ending{Ending::Kind::broken, error.what()};
    }
    if (profiler_) profiler_->report(context_.warnings);
    if (!chunk) return std::nullopt;
    if (chunk->empty()) return end();
    if (!is_attached_) check_format(*chunk);
    cutter_.feed(*chunk);
    stream_->note_clock(cutter_.reader().clock());
    note_generations();
    if (cutter_.has_met_another_process()) {
      cutter_.finish(false);
      return Ending{Ending::Kind::broken, go::kAnotherProcessAnswered};
    }
    if (!cutter_.reader().lost_framing()) return std::nullopt;
    cutter_.finish(false);
    return Ending{Ending::Kind::hung_up, "its trace could not be read"};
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
  [[nodiscard]] Nanos now() const override { return monotonic_now() - began_at_; }
  bool prepare_snapshot(Nanos time) override { return cutter_.covered() >= time; }

  RingSnapshot snapshot_ring(Nanos /*focus*/) override {
    return {Runtime::go,
            start_,
            context_.ring.pieces(),
            [header = cutter_.header()](const Pieces& pieces, const ByteOutput& output) {
              compose_go_trace(header, pieces, output);
            },
            heap_growth_,
            level_};
  }

  // Nobody else can take a CPU profile while we hold the profiler.
  [[nodiscard]] Level affordable_level(bool is_raised) const override {
    return is_raised ? Level::full : Level::light;
  }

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
    const GoTraceRequest request{.duration = continuity_.windows.length(),
                                 .max_queued_bytes = kMaxQueuedBytes,
                                 .is_legacy = go_trace::is_legacy,
                                 .streaming_command = "record",
                                 .renew_until = kForever};
    stream_ = std::make_unique<GoTraceStream>(endpoint_, request, context_.stop, unheeded_);
  }

  void check_format(Bytes chunk) {
    std::vector<std::uint8_t> start = cutter_.header();
    start.insert(start.end(), chunk.begin(), chunk.end());
    const Format format = recognize(start);
    is_attached_ = format == Format::go_trace;
    if (is_attached_ || start.size() < go_trace::kHeaderSize) return;
    throw Error(fmt::format("the answer from {} is {}", endpoint_.base.authority(),
                            describe_answer(endpoint_, start)),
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

  std::optional<Ending> end() {
    const auto& early = stream_->early_end();
    if (!is_attached_ && !context_.stop.raised()) {
      throw Error(early ? early->detail : endpoint_.base.authority() + " sent no trace", kNotThePprofPages);
    }
    const Nanos age = monotonic_now() - asked_at_;
    if (std::unique_ptr<GoTraceStream> next = stream_->take_next()) {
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
    if (early && early->warning == Warning::fell_behind) {
      context_.warnings.add(early->warning, early->detail);
      return Ending{Ending::Kind::stalled, early->detail};
    }
    if (early && early->warning != Warning::truncated) return Ending{Ending::Kind::hung_up, early->detail};
    // A capture may run out just as we stop.
    if (!early && context_.stop.raised()) return Ending{Ending::Kind::hung_up, ""};
    if (cutter_.first_number() == 0) {
      // With no whole generation, it is known only that the process has had its first.
      continuity_.last_generation = std::max<std::uint64_t>(continuity_.last_generation, 1);
      continuity_.windows.on_cut(age);
    } else {
      continuity_.cut_after = age;
    }
    return Ending{Ending::Kind::broken, early ? early->detail : "the server ended the capture"};
  }

  const GoEndpoint& endpoint_;
  Continuity& continuity_;
  ConnectionContext context_;
  GenerationCutter cutter_;
  Warnings unheeded_;  // The stream's, which end() puts in its own words.
  std::unique_ptr<GoTraceStream> stream_;
  std::optional<CpuProfilerHold> profiler_;
  std::function<HeapProfile(StackTable&)> heap_growth_;
  Level level_ = Level::light;
  Nanos began_at_ = 0;
  Nanos asked_at_ = 0;  // For the current capture.
  WallTime start_{};
  bool is_attached_ = false;
  std::optional<bool> is_same_process_;
};

class GoTarget final : public Target {
 public:
  GoTarget(GoEndpoint endpoint, Nanos longest_capture)
      : endpoint_(std::move(endpoint)), continuity_{CaptureWindows(longest_capture)} {}

  [[nodiscard]] Runtime runtime() const override { return Runtime::go; }
  [[nodiscard]] std::string label() const override { return endpoint_.base.authority(); }
  [[nodiscard]] bool is_gone_for_good() const override { return false; }

  std::unique_ptr<Connection> connect(const ConnectionContext& context) override {
    return std::make_unique<GoConnection>(endpoint_, continuity_, context);
  }

 private:
  GoEndpoint endpoint_;
  Continuity continuity_;
};

}  // namespace

std::unique_ptr<Target> make_go_target(GoEndpoint endpoint, Nanos longest_capture) {
  return std::make_unique<GoTarget>(std::move(endpoint), longest_capture);
}

}  // namespace longpole
