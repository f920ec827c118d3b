#include "recorder/server/target_review.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/blame/blame.h"
#include "io/atomic_file.h"
#include "output/export/metrics_page.h"
#include "queries/latency/latency_query.h"
#include "queries/memory/explain_memory.h"
#include "runtimes/go/memory/collection_finder.h"

namespace longpole {
namespace {

// Code that is compiled at run time brings new stacks for ever.
constexpr std::size_t kMostStacksKept = 200'000;
constexpr std::size_t kCollectionsRemembered = 5000;
constexpr std::uint64_t kFewestForATypicalOne = 20;
constexpr std::size_t kPartsPublished = 3;
constexpr double kLeastSharePublished = 0.1;

void add_endpoint(RankedLatency& ranked, const RecentEndpoint& recent) {
  const EndpointLatency& latency = recent.latency;
  const std::string endpoint = label_value(latency.name);
  if (!ranked.endpoints.try_emplace(endpoint, latency.percentiles.count, latency.percentiles.p99).second)
    return;
  const auto key = [&](const Blame& blame) {
    return RankedLatency::Blamed(endpoint, name_of(blame.kind), label_value(blame.function));
  };
  // A label cannot say that it is only a guess.
  const auto named = [](Blame blame) {
    if (blame.is_guess) blame.function = kUnnamedFunction;
    return blame;
  };
  const std::size_t typical = latency.percentiles.count < kFewestForATypicalOne ? 0 : recent.typical.size();
  for (std::size_t index = 0; index < std::min(typical, kPartsPublished); ++index)
    ranked.typical[key(named(recent.typical[index].blame))] += recent.typical[index].time;
  if (latency.verdict != Verdict::cause_found) return;
  for (std::size_t index = 0; index < std::min(latency.causes.size(), kPartsPublished); ++index) {
    const Cause& cause = latency.causes[index];
    if (index == 0 || cause.share >= kLeastSharePublished)
      ranked.tail_excess[key(named(cause.blame))] += cause.excess;
  }
}

// Says when a Go trace's first new generation begins. Times cannot tell what is new: where generations
// overlap, an event's time depends on whether the one before was read.
class RepeatCounter final : public go::Passenger {
 public:
  RepeatCounter(std::size_t repeated, go::Passenger& next, std::function<void(Nanos)> on_new)
      : repeated_(repeated), next_(next), on_new_(std::move(on_new)) {}

  void begin_generation(const go_trace::Generation& generation, const go::TraceClock& clock) override {
    if (generations_++ == repeated_) on_new_(repeated_ == 0 ? 0 : clock.now() + 1);
    next_.begin_generation(generation, clock);
  }
  void on_collector_event(go_trace::Type type, go_trace::Arguments arguments, Nanos time) override {
    next_.on_collector_event(type, arguments, time);
  }
  void advance_to(Nanos now) override { next_.advance_to(now); }
  void break_off(Nanos now) override { next_.break_off(now); }

 private:
  std::size_t repeated_;
  std::size_t generations_ = 0;
  go::Passenger& next_;
  std::function<void(Nanos)> on_new_;
};

}  // namespace

void TargetReview::read(const RingSnapshot& ring_snapshot, std::size_t repeated,
                        const std::filesystem::path& scratch) {
  if (!stacks_ || stacks_->stack_count() > kMostStacksKept) {
    latency_.reset();
    stacks_ = std::make_unique<StackTable>(app_prefixes_);
    latency_ = std::make_unique<RecentLatency>(*stacks_);
  }
  if (repeated == 0) collection_starts_.clear();
  AtomicFile file(scratch);
  ring_snapshot.compose(ring_snapshot.pieces, [&](Bytes bytes) { file.write(bytes); });

  if (ring_snapshot.runtime == Runtime::go) return read_go(file.readable_path(), repeated);
  read_collections(file.readable_path());
  if (ring_snapshot.level != Level::light) read_requests(file.readable_path(), repeated > 0, nullptr);
}

void TargetReview::read_go(const std::string& file, std::size_t repeated) {
  Warnings unheeded;
  const auto collections = go::find_collections_on_the_way(*stacks_, *this, std::nullopt, unheeded);
  new_from_ = kForever;
  latency_->set_counting(false);
  RepeatCounter counter(repeated, *collections, [this](Nanos now) {
    new_from_ = now;
    latency_->set_counting(true);
  });
  read_requests(file, false, &counter);
}

void TargetReview::read_requests(const std::string& file, bool overlaps, go::Passenger* passenger) {
  const StopFlag never;
  Warnings unheeded;
  Input input({.source = file, .may_read_ahead = false}, {never, unheeded});
  go::TracerOptions options = tracer_options({.is_frugal = true});
  options.passenger = passenger;

  latency_->begin_recording(monotonic_now(), overlaps);
  FoundRequests found;
  try {
    found = requests_in(input)(options, *stacks_, *latency_);
  } catch (const Error&) {
    // There was no request in these seconds.
  }
  latency_->end_recording(found.catalog);
  publish_latency();
}

void TargetReview::read_collections(const std::string& file) {
  const StopFlag never;
  Warnings unheeded;
  Input input({.source = file, .may_read_ahead = false}, {never, unheeded});
  read_memory_events(input, {Allocations::off}, *stacks_, {*this});
}

void TargetReview::publish_latency() {
  RankedLatency ranked{monotonic_now()};
  for (const RecentEndpoint& endpoint : latency_->rank()) {
    // Those with no histogram of their own get no other series either.
    const std::string label = label_value(endpoint.latency.name);
    if (status_.requests.with([&](const auto& histograms) { return histograms.contains(label); }))
      add_endpoint(ranked, endpoint);
  }
  status_.latency.with([&](RankedLatency& published) { published = std::move(ranked); });
}

void TargetReview::begin(Runtime runtime, std::optional<WallTime> start) {
  if (runtime == Runtime::dotnet) dotnet_origin_ = static_cast<Nanos>(start.value_or(WallTime{}));
}

// Known by its start, since one review may have seen only that.
bool TargetReview::is_new(const Collection& collection) {
  if (!dotnet_origin_) return collection.time - collection.duration >= new_from_;
  const Nanos start = *dotnet_origin_ + collection.time - collection.duration;
  const auto near = collection_starts_.lower_bound(start - kMicrosecond);
  if (near != collection_starts_.end() && *near <= start + kMicrosecond) return false;
  collection_starts_.insert(start);
  if (collection_starts_.size() > kCollectionsRemembered)
    collection_starts_.erase(collection_starts_.begin());
  return true;
}

void TargetReview::on_collection(const Collection& collection) {
  if (!is_new(collection)) return;
  std::pair key(label_value(function_label(*stacks_, frame_to_blame(collection.stack, *stacks_))),
                name_of(collection.reason));
  status_.collections.with([&](CollectionTotals& totals) {
    if (totals.by_trigger.size() >= kMaxFunctionLabels && !totals.by_trigger.contains(key))
      key.first = kOtherFunctions;
    ++totals.by_trigger[key];
    totals.pause += collection.pause;
    totals.heap_bytes = collection.heap_bytes;
  });
}

}  // namespace longpole
