#include "runtimes/dotnet/live/sessions/session_merger.h"

#include <algorithm>
#include <utility>

#include "runtimes/dotnet/symbols/code_map.h"

namespace longpole::dotnet {

using nettrace::Event;
using nettrace::Ticks;

class SessionMerger::Stream : public nettrace::EventSink {
 public:
  Stream(SessionMerger& merger, Content content, double sampling_scale)
      : merger_(merger), content_(content), sampling_scale_(sampling_scale), reader_(merger.types_, *this) {}

  void begin(const nettrace::TraceHeader& header) override {
    const bool is_first = !merger_.header_;
    if (is_first) merger_.begin(header);
    if (is_first || content_ == Content::samples) merger_.add_scale(header.start_ticks, sampling_scale_);
    settled_ = header.start_ticks;
    totals_.started = merger_.header_.value_or(header).since_start(header.start_ticks);
  }

  [[nodiscard]] bool wants(const nettrace::EventType& type) const override {
    const EventKind kind = kind_of(type);
    if (content_ == Content::samples) return is_sample(kind);
    // A rundown session may receive the events of a stopped session whose place it took.
    if (content_ == Content::nothing || (content_ == Content::rundown && is_sample(kind))) return false;
    return merger_.save_ || merger_.pass_.wants(type) || kind == EventKind::rundown_complete;
  }

  void on_event(const Event& event) override {
    const EventKind kind = merger_.kinds_(*event.type);
    if (is_sample(kind)) merger_.on_sample_(event.stack.size());
    if (kind == EventKind::rundown_complete) totals_.has_whole_rundown = true;
    if (content_ == Content::rundown && !is_dynamic_method(kind, event)) {
      // Only dynamic methods are freed, so the megabytes of other names need not be sorted.
      Event early = event;
      early.ticks = merger_.passed_until_;
      merger_.pass_on(early);
    } else if (merger_.needs_stack(*event.type)) {
      merger_.sorter_.add(event);
    } else {
      Event bare = event;
      bare.stack = {};
      merger_.sorter_.add(bare);
    }
  }

  void on_settled(Ticks ticks) override { settled_ = ticks; }

  bool feed(Bytes bytes) {
    reader_.feed(bytes);
    heard_at_ = merger_.now();
    const std::uint64_t lost = reader_.lost_events() - std::exchange(lost_told_, reader_.lost_events());
    if (lost > 0) {
      merger_.pass_.on_lost(lost);
      if (merger_.writer_) merger_.writer_->note_lost(lost);
    }
    return reader_.framing_error().empty();
  }

  // No event older than the result is expected from this session.
  [[nodiscard]] Ticks frontier(Nanos taken_at, Ticks if_quiet) const {
    const bool is_timed = content_ == Content::everything || content_ == Content::samples;
    const bool is_busy = is_timed && has_begun() && taken_at - heard_at_ < kQuietAfter;
    return is_busy ? settled_ : if_quiet;
  }

  Totals close() {
    if (!reader_.framing_error().empty()) merger_.warnings_.add(Warning::damaged, reader_.framing_error());
    if (reader_.damaged_blocks() > 0) merger_.warnings_.add(Warning::damaged, "blocks of a live session");
    if (const auto& header = reader_.header(); header && reader_.events() > 0) {
      totals_.busy_time = header->since_start(reader_.latest()) - header->since_start(reader_.earliest());
    }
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
  double sampling_scale_;
  nettrace::Reader reader_;
  Ticks settled_ = 0;
  Nanos heard_at_ = 0;
  std::uint64_t lost_told_ = 0;
  Totals totals_;
};

SessionMerger::SessionMerger(EventPass& pass, std::size_t max_held_bytes, std::function<void(Bytes)> save,
                             std::function<void(std::size_t)> on_sample, Warnings& warnings)
    : pass_(pass),
      save_(std::move(save)),
      on_sample_(std::move(on_sample)),
      warnings_(warnings),
      scale_type_(types_.intern(sampling_scale_type())),
      sorter_([this](const Event& event) { pass_on(event); }, max_held_bytes) {}

SessionMerger::~SessionMerger() = default;

void SessionMerger::open(SessionId session, Content content, double sampling_scale) {
  streams_[session] = std::make_unique<Stream>(*this, content, sampling_scale);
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
  began_at_ = monotonic_now();
  passed_until_ = header.start_ticks;
  pass_.begin(header);
  if (save_) writer_.emplace(header, save_);
}

void SessionMerger::add_scale(Ticks ticks, double scale) {
  sorter_.add({.type = scale_type_, .ticks = ticks, .payload = ByteWriter().fixed<double>(scale).bytes()});
}

bool SessionMerger::needs_stack(const nettrace::EventType& type) {
  return needs_stack_.get(
      type, [&](const nettrace::EventType& asked) { return save_ || pass_.wants_stack(asked); });
}

void SessionMerger::pass_on(const Event& event) {
  passed_until_ = std::max(passed_until_, event.ticks);
  if (writer_) writer_->write(event);
  if (wanted_.by(pass_, *event.type)) pass_.on_event(event);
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
  add_scale(header_->ticks_at(time), 1);
  sorter_.release_all();
}

void SessionMerger::finish() {
  sorter_.release_all();
  if (sorter_.misordered()) warnings_.add(Warning::events_unordered);
  if (writer_) writer_->finish();
}

}  // namespace longpole::dotnet
