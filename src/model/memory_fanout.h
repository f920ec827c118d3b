#pragma once

#include <vector>

#include "model/memory.h"

namespace longpole {

// Forwards every call to several sinks.
class MemoryFanout : public MemorySink {
 public:
  void add(MemorySink& sink) { sinks_.push_back(&sink); }

  void begin(const RuntimeTraits& runtime, std::optional<WallTime> start) override {
    for (MemorySink* sink : sinks_) sink->begin(runtime, start);
  }
  void on_collection(const Collection& collection) override {
    for (MemorySink* sink : sinks_) sink->on_collection(collection);
  }
  void on_heap_size(Nanos time, std::uint64_t bytes) override {
    for (MemorySink* sink : sinks_) sink->on_heap_size(time, bytes);
  }
  void on_allocation(const Sample& sample) override {
    for (MemorySink* sink : sinks_) sink->on_allocation(sample);
  }
  void on_survivor(const Sample& sample, Fate fate) override {
    for (MemorySink* sink : sinks_) sink->on_survivor(sample, fate);
  }
  void on_sighting(Nanos time, Sighting what, StackId stack) override {
    for (MemorySink* sink : sinks_) sink->on_sighting(time, what, stack);
  }
  void on_facts(const RuntimeFacts& facts) override {
    for (MemorySink* sink : sinks_) sink->on_facts(facts);
  }
  void on_process(const ProcessEvidence& evidence) override {
    for (MemorySink* sink : sinks_) sink->on_process(evidence);
  }
  void on_lost(Nanos time, std::uint64_t events) override {
    for (MemorySink* sink : sinks_) sink->on_lost(time, events);
  }
  void on_covered(Nanos from, Nanos until) override {
    for (MemorySink* sink : sinks_) sink->on_covered(from, until);
  }

 private:
  std::vector<MemorySink*> sinks_;
};

}  // namespace longpole
