// Holds collections and samples for a while, so that a rundown can fill the gaps in their stacks.
#pragma once

#include <deque>
#include <variant>

#include "model/memory.h"
#include "runtimes/dotnet/symbols/stack_namer.h"

namespace longpole::dotnet {

class NamingQueue {
 public:
  // With this many records waiting, the oldest is passed on with its gaps.
  static constexpr std::size_t kMaxWaiting = 100'000;

  struct Survivor {
    Sample sample;
    Fate fate = Fate::alive;
  };
  struct Seen {
    Nanos time = 0;
    Sighting what = Sighting::assembly_loaded;
  };
  using Record = std::variant<Collection, Sample, Survivor, Seen>;

  // Collections reach the sink in the order they came; samples may overtake them.
  NamingQueue(StackNamer& namer, MemorySink& sink, Nanos patience)
      : namer_(namer), sink_(sink), patience_(patience) {}

  void add(const Record& record, const StackHandle& stack, Nanos now);
  // Passes on those that are named or have waited long enough.
  void release(Nanos now);
  void release_all();

  [[nodiscard]] MemorySink& sink() const { return sink_; }

 private:
  struct Waiting {
    Record record;
    StackHandle stack;
    Nanos since = 0;
  };

  void pass_on(Record record, const StackHandle& stack);
  void release_oldest();

  StackNamer& namer_;
  MemorySink& sink_;
  Nanos patience_;
  std::deque<Waiting> waiting_;
};

}  // namespace longpole::dotnet
