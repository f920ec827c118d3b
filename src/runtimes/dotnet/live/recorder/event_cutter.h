// Cuts a .NET process's merged events into pieces for the ring, and passes them to the triggers.
//
// Each piece is a small .nettrace of its own, so it needs nothing that an earlier one defined. A snapshot
// re-encodes those pieces as one file, with the methods' names at its end.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "runtimes/connection.h"
#include "runtimes/dotnet/live/recorder/rundown_cache.h"
#include "runtimes/dotnet/memory/memory_pass.h"
#include "runtimes/dotnet/requests/request_tracer.h"
#include "runtimes/dotnet/wire/writer.h"

namespace longpole::dotnet {

class EventCutter final : public EventPass {
 public:
  // `requests` takes the place of the context's sink for them. It may be null.
  EventCutter(const ConnectionContext& context, RequestSink* requests);

  void begin(const nettrace::TraceHeader& header) override;
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override {
    return kind_of(type) != EventKind::native_offsets;
  }
  bool wants_stack(const nettrace::EventType& type) override;
  void on_event(const nettrace::Event& event) override;
  void on_lost(std::uint64_t events) override;

  // Says that every event up to this time has arrived.
  void advance_to(Nanos time);
  // Sessions stop one by one, so a request that is open at this time may never be seen to end.
  void time_requests_until(Nanos time) { requests_end_ = time; }
  void finish();
  // For the events from now on.
  void set_level(Level level);

  RingSnapshot snapshot_ring(Nanos focus);
  [[nodiscard]] Level level() const { return level_; }
  [[nodiscard]] RundownCache& methods() { return methods_; }
  [[nodiscard]] Nanos covered() const { return now_; }
  [[nodiscard]] std::uint64_t heap_bytes() const { return memory_ ? memory_->heap_bytes() : 0; }
  // How long the runtime has kept its threads suspended, if it does now.
  [[nodiscard]] Nanos suspended_for() const { return now_ - std::min(now_, suspended_at_); }
  [[nodiscard]] bool has_held_thread(Nanos length) const {
    return tracer_ && tracer_->has_held_thread(length);
  }

  std::uint64_t take_lost_events() { return std::exchange(lost_, 0); }

 private:
  void open_piece();
  void close_piece();

  ConnectionContext context_;
  nettrace::TraceHeader header_;
  RundownCache methods_;
  StackTable stacks_;

  CodeMap no_code_;
  Nanos suspended_at_ = kForever;
  Warnings unheeded_;  // Discarded: the passes warn about answers, and give none here.
  std::optional<RequestTracer> tracer_;
  std::optional<MemoryPass> memory_;
  RequestEvents request_events_;
  std::map<ThreadId, const nettrace::EventType*> socket_threads_;  // With the type of their marks.
  WantedTypes wanted_by_tracer_;
  WantedTypes wanted_by_memory_;
  PerType<bool> is_dated_by_longpole_;

  std::shared_ptr<Piece> open_;  // Null if it has outgrown the ring.
  std::optional<nettrace::Writer> writer_;
  Level level_ = Level::light;
  Nanos opened_at_ = 0;
  Nanos now_ = 0;
  Nanos requests_end_ = kForever;

  std::uint64_t lost_ = 0;
  std::uint64_t largest_piece_ = 0;
};

}  // namespace longpole::dotnet
