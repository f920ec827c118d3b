#include "runtimes/dotnet/live/sessions/spooled_session.h"

#include <algorithm>
#include <list>
#include <utility>

#include "io/file_source.h"
#include "runtimes/dotnet/wire/runtime_events.h"
#include "runtimes/dotnet/wire/sorter.h"
#include "runtimes/dotnet/wire/writer.h"

namespace longpole::dotnet {
namespace {

using nettrace::Ticks;

constexpr std::uint32_t kNotForCollector = 0;
constexpr std::uint32_t kSuspendEnd = 8;
constexpr std::uint32_t kRestartEnd = 3;
constexpr Nanos kStall = 10 * kMillisecond;

class SessionReplay : public nettrace::EventSink {
 public:
  SessionReplay(const SpooledSession& session, Ticks start, nettrace::TypeTable& types,
                nettrace::Sorter& sorter)
      : session_(session), sorter_(sorter), reader_(types, *this), settled_(start) {}

  // False at the end.
  bool read_more() {
    if (!bytes_) bytes_ = open_file(session_.spool().path());
    const Bytes chunk = bytes_->next();
    reader_.feed(chunk);
    return !chunk.empty();
  }

  [[nodiscard]] Ticks settled() const { return settled_; }

 private:
  void begin(const nettrace::TraceHeader& /*header*/) override {}
  void on_event(const nettrace::Event& event) override { sorter_.add(event); }
  void on_settled(Ticks ticks) override { settled_ = ticks; }

  const SpooledSession& session_;
  nettrace::Sorter& sorter_;
  nettrace::Reader reader_;

  std::unique_ptr<ByteSource> bytes_;
  Ticks settled_;
};

}  // namespace

SpooledSession::SpooledSession(nettrace::TypeTable& types)
    : reader_(std::make_unique<nettrace::Reader>(types, static_cast<EventSink&>(*this))) {}

void SpooledSession::on_event(const nettrace::Event& event) {
  const RequestEvent kind = kinds_(*event.type);
  if (event.type->provider != kRuntimeProvider && kind != RequestEvent::thread_sample) {
    counts_.requests += kind == RequestEvent::request_start ? 1 : 0;
    counts_.frames += event.stack.size();
    return;
  }
  ++runtime_events_;
  if (kind == RequestEvent::suspend_begin &&
      ByteCursor(event.payload).fixed<std::uint32_t>() == kNotForCollector) {
    sampler_thread_ = event.thread;
  } else if (kind == RequestEvent::other && event.thread == sampler_thread_) {
    time_sampler(event);
  }
}

// Times a pause from when all threads have stopped. Before that, the sampler may be waiting out a collection.
void SpooledSession::time_sampler(const nettrace::Event& event) {
  if (!header_) return;
  const Nanos time = header_->since_start(event.ticks);
  if (event.type->id == kSuspendEnd) paused_since_ = time;
  if (event.type->id != kRestartEnd || !paused_since_) return;
  const Nanos pause = std::clamp<Nanos>(time - *paused_since_, 0, kSecond);
  counts_.paused += pause;
  counts_.stalled += pause >= kStall ? pause : 0;
  paused_since_.reset();
}

bool SpooledSession::feed(Bytes bytes) {
  spool_.write(bytes);
  reader_->feed(bytes);
  counts_.events = reader_->events() + reader_->lost_events() - runtime_events_;
  return reader_->framing_error().empty();
}

void SpooledSession::close(Warnings& warnings) {
  if (!reader_->framing_error().empty()) warnings.add(Warning::damaged, reader_->framing_error());
  if (reader_->damaged_blocks() > 0) warnings.add(Warning::damaged, "blocks of a live session");
  latest_ = reader_->latest();
  lost_events_ = reader_->lost_events();
  gaps_ = reader_->gaps();
  reader_.reset();
}

void merge_sessions(std::span<const SpooledSession* const> sessions, std::vector<Mark> marks,
                    nettrace::TypeTable& types, const std::function<void(Bytes)>& output,
                    Warnings& warnings) {
  std::optional<nettrace::Writer> writer;
  std::ranges::stable_sort(marks, {}, &Mark::ticks);
  auto mark = marks.begin();
  const auto write_marks_through = [&](Ticks ticks) {
    for (; writer && mark != marks.end() && mark->ticks <= ticks; ++mark) {
      writer->write({.type = mark->type, .ticks = mark->ticks, .payload = mark->payload.bytes()});
      writer->note_lost(mark->lost_events);
    }
  };
  Ticks latest = 0;
  std::optional<Ticks> stepped_back_at;
  nettrace::Sorter sorter([&](const nettrace::Event& event) {
    write_marks_through(event.ticks);
    latest = std::max(latest, event.ticks);
    // The clock stepped back. The writer gives all such events the same time, which would make requests of
    // zero length, so a gap is marked.
    if (writer && event.ticks < latest - kClockStep && std::exchange(stepped_back_at, latest) != latest) {
      writer->write({.type = types.intern(gap_mark_type()),
                     .ticks = latest,
                     .payload = ByteWriter().fixed<Ticks>(latest).fixed<Ticks>(latest).bytes()});
      warnings.add(Warning::clock_stepped_back);
    }
    if (writer) writer->write(event);
  });

  std::list<SessionReplay> replays;
  for (const SpooledSession* session : sessions) {
    const std::optional<nettrace::TraceHeader>& header = session->header();
    if (!header) continue;
    if (!writer) writer.emplace(*header, output);
    replays.emplace_back(*session, header->start_ticks, types, sorter);
  }
  while (!replays.empty()) {
    const auto behind = std::ranges::min_element(replays, {}, &SessionReplay::settled);
    sorter.release_through(behind->settled());
    if (!behind->read_more()) replays.erase(behind);
  }
  sorter.release_all();
  write_marks_through(kForever);
  if (writer) writer->finish();
  if (sorter.misordered()) warnings.add(Warning::events_unordered);
}

}  // namespace longpole::dotnet
