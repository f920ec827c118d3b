#include "runtimes/dotnet/memory/naming_queue.h"

#include <algorithm>

namespace longpole::dotnet {
namespace {

bool has_gaps(const StackHandle& stack) {
  return stack && stack->has_gaps();
}

bool is_in_finalizer(StackId stack, const StackTable& stacks) {
  return std::ranges::any_of(stacks.outermost_first(stack),
                             [&](StackId frame) { return stacks.name(frame).ends_with(".Finalize"); });
}

}  // namespace

void NamingQueue::add(const Record& record, const StackHandle& stack, Nanos now) {
  const bool must_queue = !waiting_.empty() && std::holds_alternative<Collection>(record);
  if (patience_ == 0 || (!has_gaps(stack) && !must_queue)) {
    pass_on(record, stack);
    return;
  }
  if (waiting_.size() == kMaxWaiting) release_oldest();
  waiting_.push_back({record, stack, now});
}

void NamingQueue::release(Nanos now) {
  while (!waiting_.empty() &&
         (!has_gaps(waiting_.front().stack) || now - waiting_.front().since >= patience_)) {
    release_oldest();
  }
}

void NamingQueue::release_all() {
  while (!waiting_.empty()) release_oldest();
}

void NamingQueue::release_oldest() {
  pass_on(waiting_.front().record, waiting_.front().stack);
  waiting_.pop_front();
}

void NamingQueue::pass_on(Record record, const StackHandle& stack) {
  const StackId named = namer_.name(stack);
  if (auto* collection = std::get_if<Collection>(&record)) {
    collection->stack = named;
    sink_.on_collection(*collection);
  } else if (auto* sample = std::get_if<Sample>(&record)) {
    sample->stack = named;
    sink_.on_allocation(*sample);
  } else if (auto* survivor = std::get_if<Survivor>(&record)) {
    survivor->sample.stack = named;
    sink_.on_survivor(survivor->sample, survivor->fate);
  } else if (const auto* seen = std::get_if<Seen>(&record)) {
    // A sample of all threads has one at most that is the finalizer's.
    if (seen->what != Sighting::finalizer_running || is_in_finalizer(named, namer_.stacks()))
      sink_.on_sighting(seen->time, seen->what, named);
  }
}

}  // namespace longpole::dotnet
