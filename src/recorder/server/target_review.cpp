#include "recorder/server/target_review.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/blame/blame.h"
#include "io/atomic_file.h"
#include "output/export/metrics_page.h"
#include "queries/sources/input_file.h"

namespace longpole {
namespace {

// JIT-compiled code keeps adding new stacks, so the table is started afresh at this size.
constexpr std::size_t kMostStacksKept = 200'000;
constexpr std::size_t kCollectionsRemembered = 5000;
constexpr std::uint64_t kFewestPublished = 20;
constexpr std::size_t kPartsPublished = 3;
constexpr double kLeastSharePublished = 0.1;

void add_endpoint(RankedLatency& ranked, const EndpointLatency& latency) {
  const std::string endpoint = label_value(latency.name);
  if (!ranked.endpoints.try_emplace(endpoint, latency.percentiles.count, latency.percentiles.p99).second)
    return;
  const auto key = [&](const Blame& blame) {
    return RankedLatency::Blamed(endpoint, name_of(blame.kind), label_value(blame.function));
  };
  // A metric label cannot mark a function as being in doubt, so such a one is published as unnamed.
  const auto named = [](Blame blame) {
    if (blame.is_guess() || blame.doubt == Doubt::ambiguous_name) blame.function = kUnnamedFunction;
    return blame;
  };
  const std::size_t typical = latency.percentiles.count < kFewestPublished ? 0 : latency.typical.size();
  for (std::size_t index = 0; index < std::min(typical, kPartsPublished); ++index)
    ranked.typical[key(named(latency.typical[index].blame))] += latency.typical[index].time;
  if (latency.verdict != Verdict::cause_found) return;
  for (std::size_t index = 0; index < std::min(latency.causes.size(), kPartsPublished); ++index) {
    const Cause& cause = latency.causes[index];
    if (index == 0 || cause.share >= kLeastSharePublished)
      ranked.tail_excess[key(named(cause.blame))] += cause.excess;
  }
}

}  // namespace

void TargetReview::read(const RingSnapshot& ring_snapshot, std::size_t repeated,
                        const std::filesystem::path& scratch) {
  if (!stacks_ || stacks_->stack_count() > kMostStacksKept) {
    latency_.reset();
    memory_.reset();
    stacks_ = std::make_unique<StackTable>(app_prefixes_);
    latency_ = std::make_unique<RecentLatency>(*stacks_);
    memory_ = std::make_unique<RecentMemory>(*stacks_);
  }
  if (repeated == 0) collection_starts_.clear();
  ring_start_ = WallTime{static_cast<Nanos>(ring_snapshot.start) +
                         (ring_snapshot.pieces.empty() ? 0 : ring_snapshot.pieces.front()->from)};
  AtomicFile file(scratch);
  ring_snapshot.compose(ring_snapshot.pieces, [&](Bytes bytes) { file.write(bytes); });

  InputFile input({.path = file.readable_path(), .may_read_ahead = false});
  input.set_host(ring_snapshot.host);
  Sinks sinks{.request_options = requests_,
              .memory = {{*this, *stacks_, input.warnings()}},
              .memory_query = {Allocations::off}};
  new_from_.reset();
  if (ring_snapshot.pieces_are_generations) sinks.on_generation = skip_generations(repeated);
  if (ring_snapshot.has_paths) {
    sinks.requests.emplace(Sinks::Slot<RequestSink>{*latency_, *stacks_, input.warnings()});
    latency_->begin_recording(monotonic_now(), repeated > 0 && !ring_snapshot.pieces_are_generations);
  }

  const Reading reading = input.runtime_of_trace().read(input, sinks);
  if (ring_snapshot.process) {
    RankedMemory ranked = memory_->rank(*ring_snapshot.runtime, ring_snapshot.process(), wall_now());
    status_.memory.with([&](RankedMemory& published) { published = std::move(ranked); });
  }
  if (!ring_snapshot.has_paths) return;
  latency_->end_recording(reading.catalog);
  publish_latency();
}

// Skips by counting generations, since times cannot tell what is new: where generations overlap, an event's
// time depends on whether the previous generation was read.
std::function<void(Nanos)> TargetReview::skip_generations(std::size_t count) {
  new_from_ = kForever;
  latency_->set_counting(false);
  return [this, count, seen = std::size_t{0}](Nanos now) mutable {
    if (seen++ != count) return;
    new_from_ = count == 0 ? 0 : now + 1;
    latency_->set_counting(true);
  };
}

void TargetReview::publish_latency() {
  RankedLatency ranked{monotonic_now()};
  for (const EndpointLatency& endpoint : latency_->rank()) {
    // An endpoint with no histogram of its own gets no other series either.
    const std::string label = label_value(endpoint.name);
    if (status_.requests.with([&](const auto& histograms) { return histograms.contains(label); }))
      add_endpoint(ranked, endpoint);
  }
  status_.latency.with([&](RankedLatency& published) { published = std::move(ranked); });
}

void TargetReview::begin(const RuntimeTraits& /*runtime*/, std::optional<WallTime> start) {
  origin_ = static_cast<Nanos>(start.value_or(ring_start_));
}

// A collection is recognised by its start, since an earlier review may not have seen its end.
bool TargetReview::is_new(const Collection& collection) {
  if (new_from_) return collection.time - collection.duration >= *new_from_;
  const Nanos start = origin_ + collection.time - collection.duration;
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
  });
  status_.live_heap = collection.heap_bytes;
  Collection dated = collection;
  dated.time += origin_;
  memory_->add(dated);
}

}  // namespace longpole
