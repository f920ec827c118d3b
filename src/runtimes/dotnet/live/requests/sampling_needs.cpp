#include "runtimes/dotnet/live/requests/sampling_needs.h"

#include <algorithm>

namespace longpole::dotnet {
namespace {

// Requests that are not slow are walked too, one in this time, since all of them may compute for long.
constexpr Nanos kTimeBetweenWalks = 50 * kMillisecond;
constexpr std::size_t kMostSlowKept = 32;
// Less is within a busy host's jitter.
constexpr Nanos kLeastSlowness = 10 * kMillisecond;
constexpr Nanos kLeastComputation = 2 * kMillisecond;

}  // namespace

void SamplingNeeds::set_origin(Nanos origin) {
  if (next_ != nullptr) next_->set_origin(origin);
}

void SamplingNeeds::name_endpoint(EndpointId endpoint, std::string_view name) {
  if (next_ != nullptr) next_->name_endpoint(endpoint, name);
}

bool SamplingNeeds::offer_partial(const Request& request) {
  if (next_ != nullptr) next_->offer_partial(request);
  return false;
}

bool SamplingNeeds::offer(const Request& request) {
  if (next_ != nullptr) next_->offer(request);
  if (request.start < counts_from_) return false;
  if (index_of(request.endpoint) >= recent_.size()) recent_.resize(index_of(request.endpoint) + 1);
  Recent& recent = recent_[index_of(request.endpoint)];
  const bool is_slow = request.duration() >= 2 * recent.median + kLeastSlowness;
  recent.durations.at(recent.count++ % recent.durations.size()) = request.duration();
  if (recent.count <= recent.durations.size() || recent.count % recent.durations.size() == 0) {
    std::vector<Nanos> sorted(recent.durations.begin(),
                              recent.durations.begin() + std::min(recent.count, recent.durations.size()));
    std::ranges::sort(sorted);
    recent.median = sorted[(sorted.size() - 1) / 2];
  }

  const bool is_kept = is_slow && found_.slow.size() < kMostSlowKept;
  // An endpoint's first request has no median to be slower than, but is walked all the same.
  if (is_kept && recent.count > 1) found_.slow.push_back(request);
  if (!is_kept && request.end < next_walk_) return false;
  next_walk_ = request.end + kTimeBetweenWalks;
  return true;
}

void SamplingNeeds::take(const Request& request, const Path& path, std::vector<Annotation> /*annotations*/) {
  Nanos unsampled = 0;
  Nanos behind_others = 0;
  for (const Segment& segment : path.segments) {
    const Link& last = last_waited_for(path.chain(segment));
    if (last.kind == Kind::running && last.evidence == Evidence::next_event) unsampled += segment.duration();
    if (last.kind == Kind::lock || last.kind == Kind::runnable || last.kind == Kind::other)
      behind_others += segment.duration();
  }
  const auto matters = [&](Nanos time, Nanos least) {
    return time >= least && 8 * time >= request.duration();
  };
  const bool was_sampled = request.start >= cpu_sampled_from_;
  found_.has_computation |=
      matters(unsampled, 2 * unsampled >= request.duration() ? kLeastComputation : kLeastSlowness);
  found_.has_blocking |= matters(behind_others + (was_sampled ? unsampled : 0), kLeastSlowness);
}

}  // namespace longpole::dotnet
