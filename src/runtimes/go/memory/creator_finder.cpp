#include "runtimes/go/memory/creator_finder.h"

#include <algorithm>
#include <map>

#include "runtimes/go/memory/goroutine_dump.h"
#include "runtimes/go/order/observer.h"
#include "runtimes/go/symbols/symbols.h"

namespace longpole::go {
namespace {

struct CreatedGoroutine : ScheduledGoroutine {
  StackId entry{};
  StackId origin{};
};

class CreatorFinder final : public Observer<CreatedGoroutine> {
 public:
  CreatorFinder(GoroutineDump& dump, Warnings& warnings) : dump_(dump), symbols_(stacks_, warnings) {}

  void begin_generation(const go_trace::Generation& generation, const TraceClock& /*clock*/) {
    symbols_.load(generation);
  }

  void on_event(const Event<Goroutine>& event) {
    if (event.type != go_trace::Type::GoCreate || event.target == nullptr) return;
    const StackId creator = symbols_.stack(event.arguments[2]);
    const bool is_inherited = stacks_.best_owner(creator) != Owner::user && event.self != nullptr &&
                              stacks_.best_owner(event.self->origin) == Owner::user;
    event.target->entry = symbols_.stack(event.arguments[1]);
    event.target->origin = is_inherited ? event.self->origin : creator;
  }

  // Only those that are still there count, since others that start alike may end as they should.
  void on_break(GoroutineTable<Goroutine>& alive, Nanos /*now*/) {
    alive.for_each([this](const Goroutine& each) {
      if (each.origin != StackId::none) ++origins_[stacks_.name(each.entry)][each.origin];
    });
  }

  void finish() {
    for (GoroutineGroup& group : dump_.groups) {
      const auto origins = origins_.find(entry_of(group));
      if (origins == origins_.end()) continue;
      group.creator.clear();
      const auto most =
          std::ranges::max_element(origins->second, {}, [](const auto& each) { return each.second; });
      for (StackId at = most->first; at != StackId::none; at = stacks_.caller(at)) {
        group.creator.push_back({std::string(stacks_.name(at)),
                                 std::string(stacks_.text(stacks_.frame(at).file)), stacks_.frame(at).line,
                                 stacks_.owner(at)});
      }
    }
  }

 private:
  GoroutineDump& dump_;
  StackTable stacks_;
  Symbols symbols_;
  std::map<std::string_view, std::map<StackId, std::uint64_t>> origins_;  // By the function started.
};

}  // namespace

std::unique_ptr<TracePass> find_creators(GoroutineDump& dump, Warnings& warnings) {
  return std::make_unique<ObserverPass<CreatorFinder>>(dump, warnings);
}

}  // namespace longpole::go
