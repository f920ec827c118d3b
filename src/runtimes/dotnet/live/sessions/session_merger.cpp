#include "runtimes/dotnet/live/sessions/session_merger.h"

#include <algorithm>
#include <utility>

#include "host/binary_file.h"
#include "host/process_access.h"
#include "runtimes/dotnet/live/sampling_budget.h"
#include "runtimes/dotnet/symbols/code_map.h"

namespace longpole::dotnet {

namespace {

constexpr Nanos kCpuSampleCost = 10 * kMicrosecond;
constexpr std::size_t kLargestModuleFile = 256 << 20;

// Without the right to look into the process, a path that we share with it still works.
std::vector<std::uint8_t> read_file_of(const Process& process, const std::string& path) {
  if (!path.starts_with('/')) return {};
  return BinaryFile(process.pid != ProcessId::none && can_see_files_of(process) ? process.path("root" + path)
                                                                                : path)
      .read_whole(kLargestModuleFile);
}

}  // namespace

using nettrace::Event;
using nettrace::Ticks;

class SessionMerger::Stream : public nettrace::EventSink {
 public:
  Stream(SessionMerger& merger, Content content)
      : merger_(merger),
        content_(content),
        reader_(merger.types_, *this),
        meter_(merger.usage_, content == Content::burst) {}

  void begin(const nettrace::TraceHeader& header) override {
    const bool is_first = !merger_.header_;
    if (is_first) merger_.begin(header);
    if (is_first) merger_.add_end_mark(header.start_ticks);
    if (content_ == Content::samples) merger_.add({MarkKind::burst_begin, header.start_ticks});
    settled_ = header.start_ticks;
    totals_.header = header;
    clock_ = merger_.header_.value_or(header);
    totals_.started = clock_.since_start(header.start_ticks);
  }

  [[nodiscard]] bool wants(const nettrace::EventType& type) const override {
    const EventKind kind = kind_of(type);
    if (content_ == Content::samples) return is_sample(kind);
    // A rundown session may receive the events of a stopped session whose place it took.
    return content_ != Content::nothing && (content_ != Content::rundown || !is_sample(kind));
  }

  void on_event(const Event& event) override {
    const EventKind kind = merger_.kinds_(*event.type);
    if (is_sample(kind)) merger_.on_allocation_sample(event.stack.size());
    if (content_ != Content::rundown) meter_.on_event(event, clock_.since_start(event.ticks));
    if (SourceLines::wants(kind)) {
      merger_.read_until_ = event.ticks;
      merger_.lines_.follow(kind, event);
    }
    if (kind == EventKind::rundown_complete) totals_.has_whole_rundown = true;
    if (!merger_.outputs_.save && !merger_.wanted_.by(merger_.outputs_.pass, *event.type)) return;
    if (content_ == Content::heap_graph) {
      Event next = event;
      next.ticks = std::max(event.ticks, merger_.passed_until_);
      next.stack = {};
      merger_.pass_on(next);
    } else if (content_ == Content::rundown && !is_dynamic_method(kind, event)) {
      // Only dynamic methods are freed, so the megabytes of other names need not be sorted.
      Event early = event;
      early.ticks = merger_.passed_until_;
      merger_.pass_on(early);
    } else {
      using Stack = nettrace::Sorter::Stack;
      merger_.sorter_.add(event, merger_.needs_stack(*event.type) ? Stack::copy : Stack::drop);
    }
  }

  void on_settled(Ticks ticks) override { settled_ = ticks; }

  bool feed(Bytes bytes) {
    reader_.feed(bytes);
    meter_.settle();
    heard_at_ = merger_.now();
    const std::uint64_t lost = reader_.lost_events() - std::exchange(lost_told_, reader_.lost_events());
    if (lost > 0) {
      merger_.outputs_.pass.on_lost(lost);
      if (merger_.writer_) merger_.writer_->note_lost(lost);
    }
    return reader_.framing_error().empty();
  }

  // No event older than the result is expected from this session.
  [[nodiscard]] Ticks frontier(Nanos taken_at, Ticks if_quiet) const {
    const bool is_timed = content_ != Content::rundown && content_ != Content::nothing;
    const bool is_busy = is_timed && has_begun() && taken_at - heard_at_ < kQuietAfter;
    return is_busy ? settled_ : if_quiet;
  }

  Totals close() {
    if (!reader_.framing_error().empty()) merger_.warnings_.add(Warning::damaged, reader_.framing_error());
    if (reader_.damaged_blocks() > 0) merger_.warnings_.add(Warning::damaged, "blocks of a live session");
    if (const auto& header = reader_.header(); header && reader_.events() > 0) {
      totals_.busy_time = header->since_start(reader_.latest()) - header->since_start(reader_.earliest());
    }
    totals_.last_request_stop = meter_.last_request_stop();
    totals_.lost_events = reader_.lost_events();
    totals_.gaps = reader_.gaps();
    return totals_;
  }

  [[nodiscard]] bool has_begun() const { return reader_.header().has_value(); }

 private:
  static bool is_sample(EventKind kind) {
    return kind == EventKind::allocation_tick || kind == EventKind::allocation_sampled;
  }

  static bool is_dynamic_method(EventKind kind, const Event& event) {
    const auto method = kind == EventKind::method_rundown ? parse_method(event) : std::nullopt;
    return method && method->is_dynamic;
  }

  SessionMerger& merger_;
  Content content_;

  nettrace::Reader reader_;
  CostMeter meter_;
  nettrace::TraceHeader clock_;  // The first session's, by which all times count.
  Ticks settled_ = 0;
  Nanos heard_at_ = 0;
  std::uint64_t lost_told_ = 0;
  Totals totals_;
};

SessionMerger::SessionMerger(const Transport& transport, Outputs outputs, Warnings& warnings)
    : transport_(transport),
      outputs_(std::move(outputs)),
      warnings_(warnings),
      scale_type_(types_.intern(sampling_scale_type())),
      sorter_([this](const Event& event) { pass_on(event); }, outputs_.max_held_bytes),
      lines_([&transport](const std::string& path) { return read_file_of(transport.process(), path); },
             [this](const MethodLines& lines) { add_lines(lines); }) {}

SessionMerger::~SessionMerger() = default;

void SessionMerger::open(SessionId session, Content content) {
  streams_[session] = std::make_unique<Stream>(*this, content);
}

bool SessionMerger::feed(SessionId session, Bytes bytes) {
  return streams_.at(session)->feed(bytes);
}

SessionMerger::Totals SessionMerger::close(SessionId session) {
  return streams_.extract(session).mapped()->close();
}

bool SessionMerger::has_begun(SessionId session) const {
  const auto stream = streams_.find(session);
  return stream != streams_.end() && stream->second->has_begun();
}

void SessionMerger::begin(const nettrace::TraceHeader& header) {
  header_ = header;
  // The trace uses our monotonic clock, unless the process is in a time namespace of its own.
  const Nanos now = transport_.now();
  const bool is_our_clock = header.ticks_per_second == kSecond && header.start_ticks <= now &&
                            header.start_ticks > now - kAnswerTimeout;
  began_at_ = is_our_clock ? header.start_ticks : now;
  passed_until_ = header.start_ticks;
  outputs_.pass.begin(header);
  if (outputs_.save) writer_.emplace(header, outputs_.save);
}

// A file spans from its first event to its last, so each end of a recording gets one that changes nothing.
void SessionMerger::add_end_mark(Ticks ticks) {
  sorter_.add({.type = scale_type_, .ticks = ticks, .payload = ByteWriter().fixed<double>(1).bytes()});
}

void SessionMerger::add(const Mark& mark) {
  if (outputs_.on_mark) outputs_.on_mark(mark);
  const nettrace::EventType*& type = mark_types_[mark.kind];
  if (type == nullptr) type = types_.intern(mark_type(mark.kind));
  if (type == nullptr) return;
  if (mark.kind == MarkKind::cpu_sample) usage_.burst_cpu += kCpuSampleCost;
  sorter_.add(mark.event(type));
}

void SessionMerger::add_lines(const MethodLines& lines) {
  add({MarkKind::method_lines, read_until_, method_lines_payload(lines)});
}

// These come too far apart to be timed, so their cost is the one that was fitted for them.
void SessionMerger::on_allocation_sample(std::size_t frames) {
  usage_.burst_cpu += SamplingBudget::cost_of_sample(frames);
  if (outputs_.on_allocation_sample) outputs_.on_allocation_sample(frames);
}

bool SessionMerger::needs_stack(const nettrace::EventType& type) {
  return needs_stack_.get(type, [&](const nettrace::EventType& asked) {
    return outputs_.save || outputs_.pass.wants_stack(asked);
  });
}

void SessionMerger::pass_on(const Event& event) {
  passed_until_ = std::max(passed_until_, event.ticks);
  if (writer_) writer_->write(event);
  if (wanted_.by(outputs_.pass, *event.type)) outputs_.pass.on_event(event);
}

Nanos SessionMerger::release(Nanos taken_at) {
  if (!header_) return 0;
  const Ticks if_quiet = header_->ticks_at(taken_at - kQuietAfter);
  Ticks frontier = header_->ticks_at(kForever);
  for (const auto& [id, stream] : streams_)
    frontier = std::min(frontier, stream->frontier(taken_at, if_quiet));
  sorter_.release_through(frontier);
  return std::min(header_->since_start(frontier), taken_at);
}

void SessionMerger::release_all(Nanos time) {
  sorter_.release_all();
  if (!header_) return;
  add_end_mark(header_->ticks_at(time));
  sorter_.release_all();
}

void SessionMerger::finish() {
  sorter_.release_all();
  if (sorter_.misordered()) warnings_.add(Warning::events_unordered);
  if (writer_) writer_->finish();
}

}  // namespace longpole::dotnet
