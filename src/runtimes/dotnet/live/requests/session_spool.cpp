#include "runtimes/dotnet/live/requests/session_spool.h"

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

class SessionReplay : public nettrace::EventSink {
 public:
  SessionReplay(const Spool& spool, Ticks start, nettrace::TypeTable& types, nettrace::Sorter& sorter)
      : spool_(spool), sorter_(sorter), reader_(types, *this), settled_(start) {}

  // False at the end.
  bool read_more() {
    if (!bytes_) bytes_ = open_file(spool_.path());
    const Bytes chunk = bytes_->next();
    reader_.feed(chunk);
    return !chunk.empty();
  }

  [[nodiscard]] Ticks settled() const { return settled_; }

 private:
  void begin(const nettrace::TraceHeader& /*header*/) override {}
  void on_event(const nettrace::Event& event) override { sorter_.add(event); }
  void on_settled(Ticks ticks) override { settled_ = ticks; }

  const Spool& spool_;
  nettrace::Sorter& sorter_;
  nettrace::Reader reader_;

  std::unique_ptr<ByteSource> bytes_;
  Ticks settled_;
};

}  // namespace

void SessionSpool::add(Mark mark) {
  mark_bytes_ += sizeof mark + mark.payload.size() + mark.stack.size() * sizeof(Address);
  marks_.push_back({std::move(mark)});
}

void SessionSpool::mark_gaps() {
  for (const auto& [id, session] : sessions_) {
    std::uint64_t untold = session.totals.lost_events;
    const Ticks start = session.totals.header.value_or(nettrace::TraceHeader{}).start_ticks;
    // The session for code loses only names, which no request's path depends on, so its gaps are empty.
    const bool is_for_code = id == sessions_.begin()->first;
    for (const nettrace::Gap gap : session.totals.gaps) {
      const Ticks from = is_for_code ? start : std::max(gap.from, start);
      marks_.push_back({{MarkKind::gap, from, interval_payload(from, is_for_code ? from : gap.until)},
                        std::exchange(untold, 0)});
    }
  }
}

void SessionSpool::merge(const std::function<void(Bytes)>& output, Warnings& warnings) {
  nettrace::TypeTable types;
  std::map<MarkKind, const nettrace::EventType*> mark_types;
  mark_gaps();
  for (const Added& each : marks_) {
    if (!mark_types.contains(each.mark.kind))
      mark_types[each.mark.kind] = types.intern(mark_type(each.mark.kind));
  }
  const nettrace::EventType* gap_type = types.intern(mark_type(MarkKind::gap));

  std::optional<nettrace::Writer> writer;
  std::ranges::stable_sort(marks_, {}, [](const Added& each) { return each.mark.ticks; });
  auto next = marks_.begin();
  const auto write_marks_through = [&](Ticks ticks) {
    for (; writer && next != marks_.end() && next->mark.ticks <= ticks; ++next) {
      writer->write(next->mark.event(mark_types[next->mark.kind]));
      writer->note_lost(next->lost_events);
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
      writer->write(Mark{MarkKind::gap, latest, interval_payload(latest, latest)}.event(gap_type));
      warnings.add(Warning::clock_stepped_back);
    }
    if (writer) writer->write(event);
  });

  std::list<SessionReplay> replays;
  for (const auto& [id, session] : sessions_) {
    const std::optional<nettrace::TraceHeader>& header = session.totals.header;
    if (!header) continue;
    if (!writer) writer.emplace(*header, output);
    replays.emplace_back(session.bytes, header->start_ticks, types, sorter);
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
