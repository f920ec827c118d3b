// Keeps the evidence of a target's memory since the recorder attached, which is far longer than the ring has
// its trace.
#pragma once

#include <memory>

#include "recorder/triggers/rss_watch.h"
#include "runtimes/target.h"

namespace longpole {

// One for each connection, since the next may be to another process.
class MemoryHistory {
 public:
  // A runtime that has to be asked for its figures is left alone unless a rule or a metric `needs_figures`.
  MemoryHistory(Target& target, const TargetSettings& settings, bool needs_figures, Warnings& warnings);

  void note_live_heap(std::uint64_t bytes) { monitor_->note_live_heap(bytes); }
  [[nodiscard]] RssWatch::Level level() const;
  // With `is_fresh`, the feed takes one more reading when it is called.
  [[nodiscard]] ProcessFeed feed(bool is_fresh) const;

 private:
  std::shared_ptr<MemoryMonitor> monitor_;
};

}  // namespace longpole
