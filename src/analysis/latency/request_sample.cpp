#include "analysis/latency/request_sample.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "base/hash.h"

namespace longpole {
namespace {

// All requests are kept until there are this many, or until their paths have this many segments in total.
constexpr std::uint64_t kKeepAllRequests = 4096;
constexpr std::uint64_t kKeepAllSegments = 100'000;
// After that, the slowest 2.5% share kTailRoom places, which measures a cause's share to about three points.
constexpr std::uint64_t kTailDivisor = 40;
constexpr std::uint64_t kTailRoom = 256;
constexpr std::uint64_t kBodyRoom = 128;
constexpr std::uint64_t kLeastRoom = 12;
constexpr std::uint64_t kRequestsPerSharing = 256;
constexpr int kMaxHalvings = 8;
// Where thousands of requests wait for one busy goroutine, all of its history is on the path of each. So the
// sample is halved each time that paths of this length add up to this many segments.
constexpr std::size_t kHugePath = 2000;
constexpr std::uint64_t kHugeSegmentsPerHalving = 1'000'000;

}  // namespace

bool RequestSample::offer(Nanos duration) {
  Stratum& stratum = stratum_for(duration);
  ++stratum.offered;
  if (++offered_ % kRequestsPerSharing == 0) share_out_room();
  return scramble(offered_) < stratum.bar || is_among_slowest(duration);
}

void RequestSample::keep(RequestSummary summary, std::size_t path_length) {
  segments_walked_ += path_length;
  if (is_among_slowest(summary.duration)) {
    slowest_.insert(
        std::ranges::upper_bound(slowest_, summary.duration, std::greater{}, &RequestSummary::duration),
        summary);
    if (slowest_.size() > kSlowest) slowest_.pop_back();
  }
  Stratum& stratum = stratum_for(summary.duration);
  if (scramble(offered_) >= stratum.bar) return;
  bytes_ += summary.bytes();
  stratum.kept.push_back({scramble(offered_), std::move(summary)});
  std::ranges::push_heap(stratum.kept, {}, &Drawn::draw);
  trim(stratum);
  if (path_length < kHugePath) return;
  huge_segments_ += path_length;
  halvings_ = std::clamp(static_cast<int>(huge_segments_ / kHugeSegmentsPerHalving), halvings_, kMaxHalvings);
  share_out_room();
}

bool RequestSample::shrink() {
  if (halvings_ == kMaxHalvings) return false;
  ++halvings_;
  share_out_room();
  return true;
}

std::vector<WeightedRequest> RequestSample::weighted() const {
  std::vector<WeightedRequest> requests;
  for (const Stratum& stratum : strata_) {
    for (const Drawn& drawn : stratum.kept) {
      requests.push_back(
          {&drawn.summary, static_cast<double>(stratum.offered) / static_cast<double>(stratum.kept.size())});
    }
  }
  return requests;
}

std::size_t RequestSample::stratum_of(Nanos duration) {
  const auto microseconds = static_cast<std::uint64_t>(duration / kMicrosecond) + 4;
  const auto shift = static_cast<std::size_t>(std::bit_width(microseconds)) - 3;
  return 4 * shift + (microseconds >> shift) - 4;
}

RequestSample::Stratum& RequestSample::stratum_for(Nanos duration) {
  const std::size_t index = stratum_of(duration);
  if (index >= strata_.size()) strata_.resize(index + 1);
  return strata_[index];
}

bool RequestSample::is_among_slowest(Nanos duration) const {
  return slowest_.size() < kSlowest || duration > slowest_.back().duration;
}

void RequestSample::share_out_room() {
  if (halvings_ == 0 && offered_ < kKeepAllRequests && segments_walked_ < kKeepAllSegments) return;
  const std::uint64_t tail = offered_ / kTailDivisor + 1;
  std::uint64_t slower = 0;
  for (std::size_t index = strata_.size(); index-- > 0;) {
    Stratum& stratum = strata_[index];
    const std::uint64_t in_tail = slower < tail ? std::min(stratum.offered, tail - slower) : 0;
    const std::uint64_t room =
        kLeastRoom + kTailRoom * in_tail / tail + kBodyRoom * stratum.offered / offered_;
    stratum.room = std::max<std::size_t>(1, room >> halvings_);
    slower += stratum.offered;
    trim(stratum);
    if (stratum.kept.capacity() > 2 * stratum.room) stratum.kept.shrink_to_fit();
  }
}

void RequestSample::trim(Stratum& stratum) {
  while (stratum.kept.size() > stratum.room) {
    std::ranges::pop_heap(stratum.kept, {}, &Drawn::draw);
    stratum.bar = stratum.kept.back().draw;
    bytes_ -= stratum.kept.back().summary.bytes();
    stratum.kept.pop_back();
  }
}

}  // namespace longpole
