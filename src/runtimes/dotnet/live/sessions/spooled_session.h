// A live session's stream, kept on disk as it came. Sorting and merging wait until the tracing is over,
// when they no longer compete with the service for its CPUs.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/warnings.h"
#include "io/spool.h"
#include "runtimes/dotnet/wire/reader.h"
#include "runtimes/dotnet/wire/request_events.h"

namespace longpole::dotnet {

class SpooledSession : nettrace::EventSink {
 public:
  struct Counts {
    std::uint64_t events = 0;  // From managed code: not the runtime's own, nor samples.
    std::uint64_t frames = 0;  // In their stacks.
    std::uint64_t requests = 0;
    Nanos paused = 0;   // Time with every thread stopped by the stack sampler.
    Nanos stalled = 0;  // The part of that in long pauses, as when the host has no CPU for the sampler.
  };

  explicit SpooledSession(nettrace::TypeTable& types);

  // False if the stream is damaged beyond reading. Throws Error.
  bool feed(Bytes bytes);
  void close(Warnings& warnings);

  [[nodiscard]] bool is_open() const { return reader_ != nullptr; }
  [[nodiscard]] const std::optional<nettrace::TraceHeader>& header() const { return header_; }
  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] const Spool& spool() const { return spool_; }
  // These are known once the session is closed.
  [[nodiscard]] nettrace::Ticks latest() const { return latest_; }
  [[nodiscard]] std::uint64_t lost_events() const { return lost_events_; }
  [[nodiscard]] const std::vector<nettrace::Gap>& gaps() const { return gaps_; }

 private:
  void begin(const nettrace::TraceHeader& header) override { header_ = header; }
  void on_event(const nettrace::Event& event) override;
  void time_sampler(const nettrace::Event& event);

  Spool spool_;
  std::unique_ptr<nettrace::Reader> reader_;
  std::optional<nettrace::TraceHeader> header_;
  RequestEvents kinds_;
  Counts counts_;
  std::uint64_t runtime_events_ = 0;
  ThreadId sampler_thread_{};
  std::optional<Nanos> paused_since_;
  nettrace::Ticks latest_ = 0;
  std::uint64_t lost_events_ = 0;
  std::vector<nettrace::Gap> gaps_;
};

// An event of our own, to be put among the sessions'.
struct Mark {
  const nettrace::EventType* type = nullptr;
  nettrace::Ticks ticks = 0;
  ByteWriter payload;
  std::uint64_t lost_events = 0;
};

// Writes closed sessions as one stream in time order, with the first one's header.
void merge_sessions(std::span<const SpooledSession* const> sessions, std::vector<Mark> marks,
                    nettrace::TypeTable& types, const std::function<void(Bytes)>& output, Warnings& warnings);

}  // namespace longpole::dotnet
