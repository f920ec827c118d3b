// Counts what is in a trace. Order does not matter to it, so it takes the events as they are stored.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <vector>

#include "runtimes/dotnet/events/trace_counts.h"
#include "runtimes/dotnet/wire/reader.h"
#include "runtimes/dotnet/wire/runtime_events.h"

namespace longpole::dotnet {

class Summarizer : public nettrace::EventSink {
 public:
  // Threads past this many are not counted.
  static constexpr std::size_t kMaxThreads = 1'000'000;

  // Fills in all of `info` but its extent and its lost events.
  explicit Summarizer(TraceCounts& info) : info_(info) {}

  void begin(const nettrace::TraceHeader& header) override;
  void on_event(const nettrace::Event& event) override;

 private:
  TraceCounts& info_;
  EventKinds kinds_;
  std::vector<TraceCounts::EventCount*> counts_;  // By type.
  boost::unordered_flat_set<ThreadId> threads_;
};

}  // namespace longpole::dotnet
