// The recent times when the collector stopped every thread, and the code that set each off.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <deque>
#include <optional>

#include "model/stacks.h"
#include "runtimes/dotnet/memory/collection_tracker.h"

namespace longpole::dotnet {

class GcPauses {
 public:
  struct Pause {
    Nanos start = 0;
    Nanos end = 0;
    StackId stack{};
    TextId reason{};

    // A wait that ends this soon after it was most likely held up by it.
    [[nodiscard]] Nanos aftermath() const;
  };
  using List = std::deque<Pause>;

  explicit GcPauses(StackTable& stacks) : stacks_(stacks) {}

  void on_triggered(StackId stack) { trigger_ = stack; }
  void on_start(const GcStart& start);
  void on_suspend(ThreadId thread, std::uint32_t reason, Nanos time);
  void on_restart(ThreadId thread, Nanos time);
  // Events are missing from here on, so what is under way will not be seen to end.
  void abandon();

  // In time order, and none overlap.
  [[nodiscard]] const List& list() const { return list_; }
  [[nodiscard]] List::const_iterator first_starting_from(Nanos time) const;

 private:
  StackTable& stacks_;
  List list_;
  std::optional<Pause> open_;
  ThreadId suspender_{};
  bool has_started_ = false;
  StackId trigger_{};
  StackId background_trigger_{};
  boost::unordered_flat_set<ThreadId> other_suspenders_;  // The stack sampler, above all.
};

}  // namespace longpole::dotnet
