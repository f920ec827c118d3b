// Makes one stream in time order out of the live sessions of a .NET process, for a pass and a saved copy.
//
// The runtime sends each session's events about every 100 ms, and nothing when there are none. So an event
// is passed on once every session has either sent a later one or been quiet for a while.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "base/warnings.h"
#include "runtimes/dotnet/live/sessions/cost_meter.h"
#include "runtimes/dotnet/live/sessions/source_lines.h"
#include "runtimes/dotnet/live/sessions/transport.h"
#include "runtimes/dotnet/wire/event_pass.h"
#include "runtimes/dotnet/wire/per_type.h"
#include "runtimes/dotnet/wire/reader.h"
#include "runtimes/dotnet/wire/runtime_events.h"
#include "runtimes/dotnet/wire/sorter.h"
#include "runtimes/dotnet/wire/writer.h"

namespace longpole::dotnet {

class SessionMerger {
 public:
  static constexpr Nanos kQuietAfter = 250 * kMillisecond;

  enum class Content : std::uint8_t {
    everything,
    burst,    // The same, but its cost counts as a burst's.
    samples,  // Before .NET 10 they come with a second copy of every collection's events, which is dropped.
    heap_graph,  // It is alone, and too large to be sorted.
    rundown,
    nothing
  };

  struct Totals {
    std::optional<nettrace::TraceHeader> header;
    bool has_whole_rundown = false;
    Nanos busy_time = 0;  // From the session's first event to its last.
    Nanos started = 0;
    nettrace::Ticks last_request_stop = 0;
    std::uint64_t lost_events = 0;
    std::vector<nettrace::Gap> gaps;
  };

  // Any of the functions may be empty.
  struct Outputs {
    EventPass& pass;
    std::size_t max_held_bytes = 0;
    std::function<void(Bytes)> save;
    std::function<void(std::size_t)> on_allocation_sample;  // Given its stack's depth, as soon as it arrives.
    std::function<void(const Mark&)> on_mark;               // Likewise.
  };

  SessionMerger(const Transport& transport, Outputs outputs, Warnings& warnings);
  SessionMerger(const SessionMerger&) = delete;
  SessionMerger& operator=(const SessionMerger&) = delete;
  ~SessionMerger();

  // The first session to be opened sets the clock: feed it its header before any other.
  void open(SessionId session, Content content);
  // False if the stream is damaged beyond reading.
  bool feed(SessionId session, Bytes bytes);
  Totals close(SessionId session);

  [[nodiscard]] bool has_begun(SessionId session) const;
  [[nodiscard]] bool has_clock() const { return header_.has_value(); }
  // The process's time since the first session began.
  [[nodiscard]] Nanos now() const { return header_ ? time_of(transport_.now()) : 0; }
  // The same for a reading of the transport's clock.
  [[nodiscard]] Nanos time_of(Nanos reading) const { return reading - began_at_; }
  [[nodiscard]] nettrace::Ticks ticks_at(Nanos time) const {
    return header_.value_or(nettrace::TraceHeader{}).ticks_at(time);
  }
  [[nodiscard]] const TracingUsage& usage() const { return usage_; }

  void add_burst_cost(Nanos cpu) { usage_.burst_cpu += cpu; }

  // Puts an event of our own among the sessions'.
  void add(const Mark& mark);

  // Passes on what is ready, given that every byte that had arrived by `taken_at` has been fed. Returns
  // the time that the pass has reached.
  Nanos release(Nanos taken_at);
  // Passes on all that is held, and records that the sessions ran until `time`.
  void release_all(Nanos time);
  void finish();

 private:
  class Stream;

  void begin(const nettrace::TraceHeader& header);
  void add_end_mark(nettrace::Ticks ticks);
  bool needs_stack(const nettrace::EventType& type);
  void on_allocation_sample(std::size_t frames);
  void add_lines(const MethodLines& lines);
  void pass_on(const nettrace::Event& event);

  const Transport& transport_;
  Outputs outputs_;
  Warnings& warnings_;
  nettrace::TypeTable types_;
  const nettrace::EventType* scale_type_;
  EventKinds kinds_;
  WantedTypes wanted_;
  PerType<bool> needs_stack_;
  nettrace::Sorter sorter_;
  std::optional<nettrace::TraceHeader> header_;
  std::optional<nettrace::Writer> writer_;
  TracingUsage usage_;
  SourceLines lines_;
  nettrace::Ticks read_until_ = 0;  // The time of the event that was fed last.
  std::map<MarkKind, const nettrace::EventType*> mark_types_;
  Nanos began_at_ = 0;
  nettrace::Ticks passed_until_ = 0;
  std::map<SessionId, std::unique_ptr<Stream>> streams_;
};

}  // namespace longpole::dotnet
