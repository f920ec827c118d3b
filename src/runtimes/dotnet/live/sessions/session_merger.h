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
#include "runtimes/dotnet/live/sessions/event_sessions.h"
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
    samples,  // Before .NET 10 they come with a second copy of every collection's events, which is dropped.
    rundown,
    nothing
  };

  struct Totals {
    bool has_whole_rundown = false;
    Nanos busy_time = 0;  // From the session's first event to its last.
    Nanos started = 0;
  };

  // `save` is empty if no copy is wanted. `on_sample` is given each sample's stack depth
  // as soon as it arrives.
  SessionMerger(EventPass& pass, std::size_t max_held_bytes, std::function<void(Bytes)> save,
                std::function<void(std::size_t)> on_sample, Warnings& warnings);
  SessionMerger(const SessionMerger&) = delete;
  SessionMerger& operator=(const SessionMerger&) = delete;
  ~SessionMerger();

  // The first session to be opened sets the clock: feed it its header before any other.
  void open(SessionId session, Content content, double sampling_scale = 1);
  // False if the stream is damaged beyond reading.
  bool feed(SessionId session, Bytes bytes);
  Totals close(SessionId session);

  [[nodiscard]] bool has_begun(SessionId session) const;
  // The process's time since the first session began.
  [[nodiscard]] Nanos now() const { return header_ ? monotonic_now() - began_at_ : 0; }

  // Passes on what is ready, given that every byte that had arrived by `taken_at` has been fed. Returns
  // the time that the pass has reached.
  Nanos release(Nanos taken_at);
  // Passes on all that is held, and records that the sessions ran until `time`.
  void release_all(Nanos time);
  void finish();

 private:
  class Stream;

  void begin(const nettrace::TraceHeader& header);
  void add_scale(nettrace::Ticks ticks, double scale);
  bool needs_stack(const nettrace::EventType& type);
  void pass_on(const nettrace::Event& event);

  EventPass& pass_;
  std::function<void(Bytes)> save_;
  std::function<void(std::size_t)> on_sample_;
  Warnings& warnings_;
  nettrace::TypeTable types_;
  const nettrace::EventType* scale_type_;
  EventKinds kinds_;
  WantedTypes wanted_;
  PerType<bool> needs_stack_;
  nettrace::Sorter sorter_;
  std::optional<nettrace::TraceHeader> header_;
  std::optional<nettrace::Writer> writer_;
  Nanos began_at_ = 0;
  nettrace::Ticks passed_until_ = 0;
  std::map<SessionId, std::unique_ptr<Stream>> streams_;
};

}  // namespace longpole::dotnet
