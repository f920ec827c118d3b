#include "runtimes/go/events/summarizer.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <string>

#include "base/inline.h"
#include "runtimes/go/order/observer.h"

namespace longpole::go {
namespace {

using go_trace::Type;

// Past this, the open tasks are forgotten and their ends not counted.
constexpr std::size_t kMaxTasksTimed = 1'000'000;

struct CountedGoroutine : ScheduledGoroutine {
  bool is_counted = false;
};

class Summarizer : public Observer<CountedGoroutine> {
 public:
  Summarizer(TraceCounts& info, Warnings& warnings) : info_(info), warnings_(warnings) {}

  void begin_generation(const go_trace::Generation& generation, const TraceClock& /*clock*/) {
    generation_ = &generation;
    for (const auto& [name, count] : generation.legacy_counts) info_.events[std::string(name)] = count;
    for (std::size_t type = 0; type < counts_.size(); ++type)
      counts_[type] += generation.structural_counts[type];
  }

  LONGPOLE_INLINE void on_event(const Event<Goroutine>& event) {
    ++counts_[index_of(event.type)];
    if (event.target != nullptr && !event.target->is_counted) {
      event.target->is_counted = true;
      ++info_.goroutines;
    }
    if (event.type == Type::UserTaskBegin) begin_task(event.arguments[0], event.arguments[2], event.time);
    if (event.type == Type::UserTaskEnd) end_task(event.arguments[0], event.time);
  }

  void on_break(GoroutineTable<Goroutine>& /*alive*/, Nanos /*now*/) { open_tasks_.clear(); }

  void finish() {
    info_.collections = counts_[index_of(Type::GCBegin)];
    if (!info_.events.empty()) return;  // A legacy trace counts its records itself, before translation.
    for (std::size_t type = 0; type < counts_.size(); ++type) {
      if (counts_[type] > 0) info_.events[std::string(go_trace::kTypeSpecs[type].name)] = counts_[type];
    }
  }

 private:
  struct OpenTask {
    Nanos start = 0;
    std::string name;
  };

  void begin_task(std::uint64_t id, std::uint64_t name, Nanos now) {
    if (open_tasks_.size() == kMaxTasksTimed) {
      open_tasks_.clear();
      warnings_.add(Warning::too_many_open_tasks);
    }
    open_tasks_[id] = {now, std::string(generation_->string(name))};
  }

  void end_task(std::uint64_t id, Nanos now) {
    const auto task = open_tasks_.find(id);
    if (task == open_tasks_.end()) return;
    ++info_.complete_tasks;
    const Nanos duration = now - task->second.start;
    if (!info_.longest_task || duration > info_.longest_task->duration) {
      info_.longest_task = {id, task->second.name, duration};
    }
    open_tasks_.erase(task);
  }

  TraceCounts& info_;
  Warnings& warnings_;
  const go_trace::Generation* generation_ = nullptr;
  go_trace::TypeCounts counts_{};
  boost::unordered_flat_map<std::uint64_t, OpenTask> open_tasks_;
};

}  // namespace

std::unique_ptr<TracePass> summarize(TraceCounts& info, Warnings& warnings) {
  return std::make_unique<ObserverPass<Summarizer>>(info, warnings);
}

}  // namespace longpole::go
