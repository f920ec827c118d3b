// The recent times when the collector stopped every thread, and the code that set each off.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <optional>

#include "model/stacks.h"
#include "paths/overlays.h"
#include "runtimes/dotnet/memory/collection_tracker.h"

namespace longpole::dotnet {

class GcPauses {
 public:
  explicit GcPauses(StackTable& stacks) : stacks_(stacks) {}

  void on_triggered(StackId stack) { trigger_ = stack; }
  void on_start(const GcStart& start);
  void on_end(std::uint32_t number);
  void on_suspend(ThreadId thread, std::uint32_t reason, Nanos time);
  void on_restart(ThreadId thread, Nanos time);
  // Events are missing from here on, so what is under way will not be seen to end.
  void abandon();

  // Whether there has been a pause since then, or is one now.
  [[nodiscard]] bool touches(Nanos since) const {
    return open_ || (!all_.list().empty() && all_.list().back().end > since);
  }
  [[nodiscard]] const Pauses& all() const { return all_; }

 private:
  struct Background {
    std::uint32_t number = 0;
    StackId trigger{};
  };

  StackTable& stacks_;
  Pauses all_;
  std::optional<Overlay> open_;
  ThreadId suspender_{};
  bool has_started_ = false;
  StackId trigger_{};
  std::optional<Background> background_;
  boost::unordered_flat_set<ThreadId> other_suspenders_;  // Mostly the stack sampler.
};

}  // namespace longpole::dotnet
