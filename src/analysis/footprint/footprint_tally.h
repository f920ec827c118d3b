// Keeps what a recording says about the whole process, in memory that does not grow with time.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>

#include "analysis/memory/heap_history.h"
#include "model/memory.h"

namespace longpole {

class FootprintTally {
 public:
  // A collection is counted at its own time plus `shift`.
  void add(const Collection& collection, Nanos shift);
  void add(const ProcessEvidence& evidence) { history_.evidence.add(evidence); }
  void note(Nanos time, Sighting what, StackId stack);
  void note(const RuntimeFacts& facts);
  // For a newer recording, which may be of another run of the service.
  void forget_history() { history_ = {}; }

  // The report must have what its collections and samples give.
  void fill(MemoryReport& report, StackTable& stacks) const;

 private:
  using StackCounts = boost::unordered_flat_map<StackId, std::uint64_t>;

  struct History {
    ProcessEvidence evidence;
    HeapHistory full_heap;
    HeapHistory committed;
    bool reports_committed = false;
    StackCounts assembly_loaders;
    StackCounts thread_starters;
    StackId finalizer{};
    std::uint64_t finalizers_waiting = 0;
    Nanos finalizers_done_at = kForever;  // The last collection that found none waiting, or else the first.
    Nanos finalizers_seen_at = 0;
  };

  History history_;
  RuntimeFacts facts_;
};

}  // namespace longpole
