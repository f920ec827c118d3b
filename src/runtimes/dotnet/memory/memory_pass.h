// The pass that turns a process's events into collections and samples with named stacks.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <optional>

#include "runtimes/dotnet/memory/collection_tracker.h"
#include "runtimes/dotnet/memory/gap_filler.h"
#include "runtimes/dotnet/memory/naming_queue.h"
#include "runtimes/dotnet/memory/survivor_tracker.h"
#include "runtimes/dotnet/symbols/stack_namer.h"
#include "runtimes/dotnet/wire/event_pass.h"

namespace longpole::dotnet {

class MemoryPass : public EventPass {
 public:
  // Past this many names of types, new ones are left out.
  static constexpr std::size_t kMaxTypes = 50'000;

  struct Options {
    bool with_allocations = true;
    bool with_survivors = false;
  };

  MemoryPass(CodeMap& code, StackTable& stacks, Options options, Warnings& warnings);

  // A record whose stack has unnamed frames is held back from the sink for up to `patience`.
  void add_sink(MemorySink& sink, Nanos patience) { queues_.emplace_back(namer_, sink, patience); }

  void begin(const nettrace::TraceHeader& header) override;
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override;
  void on_event(const nettrace::Event& event) override;
  void on_lost(std::uint64_t events) override;

  // Says that every event up to this time has arrived.
  void advance_to(Nanos time);
  void finish();

  [[nodiscard]] StackNamer& namer() { return namer_; }
  [[nodiscard]] bool could_follow_objects() const { return survivors_ && survivors_->saw_ranges(); }

  [[nodiscard]] bool has_mix_changed() const { return gaps_.has_mix_changed(); }
  [[nodiscard]] std::uint64_t heap_bytes() const { return heap_bytes_; }
  [[nodiscard]] Nanos finalizers_stuck_for() const {
    return now_ - collections_.finalizers_waiting_since().value_or(now_);
  }

 private:
  void on_collection(const Collection& collection, const StackHandle& stack);
  void on_sighting(Sighting what, const nettrace::Event& event);
  void on_facts(const RuntimeFacts& facts);
  void on_allocation(EventKind kind, const nettrace::Event& event);
  TextId intern_type(Bytes name);
  void emit(const NamingQueue::Record& record, const StackHandle& stack);

  StackTable& stacks_;
  Options options_;
  StackNamer namer_;
  CollectionTracker collections_;
  GapFiller gaps_;
  std::optional<SurvivorTracker> survivors_;
  std::deque<NamingQueue> queues_;
  nettrace::TraceHeader header_;
  EventKinds kinds_;
  boost::unordered_flat_map<std::size_t, TextId> types_;  // By the hash of the name.
  double sampling_scale_ = 1;
  std::uint64_t heap_bytes_ = 0;
  std::uint64_t modules_listed_ = 0;
  Nanos now_ = 0;
  Nanos reached_ = 0;
  Nanos watch_ended_ = kForever;  // A heap graph's collection is ours, and no part of the answer.
};

}  // namespace longpole::dotnet
