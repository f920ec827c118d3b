#include "analysis/report/example_collector.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

#include "analysis/report/timeline_thinning.h"
#include "base/hash.h"

namespace longpole {
namespace {

// Building timelines may search this many trace records, which keeps it a small part of the reading time.
constexpr std::uint64_t kRecordsAtFirst = 50'000'000;
constexpr std::uint64_t kRecordsPerRequest = 100;

// Past this many segments of path, only the requests that are walked anyway become examples.
constexpr std::uint64_t kMostSegmentsWalked = 3'000'000;

constexpr std::size_t kDotsInAllBands = 4096;
constexpr std::size_t kMostDotsInBand = 256;
constexpr std::size_t kFewestDotsInBand = 8;
constexpr std::size_t kMaxAnnotationText = 300;

// Priorities, where lower is better. The slowest requests count up from kOfFirstImportance by their rank.
constexpr std::size_t kOfFirstImportance = 1;
constexpr std::size_t kFirstOfItsBand = ExampleCollector::kSlowestKept / 4;
constexpr std::size_t kOrdinary = ExampleCollector::kSlowestKept + 2;

// If no timeline was built, the whole path is drawn on the request's own row.
void ensure_timeline(ExampleRequest& example) {
  if (!example.timeline.actors.empty()) return;
  example.timeline.actors.emplace_back();
  example.timeline.places.assign(example.path.segments.size(), 0);
  example.timeline.is_simplified = true;
}

void clip_text(std::string& text) {
  if (text.size() > kMaxAnnotationText) text = text.substr(0, kMaxAnnotationText) + "…";
}

}  // namespace

std::size_t ExampleRequest::bytes() const {
  std::size_t sum = sizeof(*this) + path.segments.size() * (sizeof(Segment) + sizeof(std::uint32_t)) +
                    path.links.size() * sizeof(Link) +
                    timeline.arrows.capacity() * sizeof(RequestTimeline::Arrow) +
                    timeline.pauses.capacity() * sizeof(Overlay);
  for (const RequestTimeline::Actor& actor : timeline.actors)
    sum += sizeof(actor) + actor.intervals.capacity() * sizeof(RequestTimeline::Interval);
  for (const Annotation& each : annotations) sum += sizeof(each) + each.name.size() + each.message.size();
  return sum;
}

ExampleCollector::EndpointExamples& ExampleCollector::examples_of(EndpointId endpoint) {
  if (index_of(endpoint) >= kept_.size()) kept_.resize(index_of(endpoint) + 1);
  return kept_[index_of(endpoint)];
}

void ExampleCollector::name_endpoint(EndpointId endpoint, std::string_view name) {
  examples_of(endpoint).name = name;
  next().name_endpoint(endpoint, name);
}

bool ExampleCollector::offer(const Request& request) {
  if (shifts_.empty() || request.id.recording != recording_) shifts_.push_back(latest_end_);
  recording_ = request.id.recording;
  const Nanos shift = shifts_.back();
  latest_end_ = std::max(latest_end_, shift + request.end);
  ++offered_;

  EndpointExamples& own = examples_of(request.endpoint);
  own.bands.add({shift + request.start, request.duration()},
                std::clamp(kDotsInAllBands / kept_.size(), kFewestDotsInBand, kMostDotsInBand));
  const bool is_featured = std::ranges::any_of(featured_, [&](const FeaturedRequest& each) {
    return each.id == RequestId{request.id.subject, request.id.ordinal} &&
           std::abs(each.duration - request.duration()) < kMillisecond;
  });
  wanted_.reset();
  next_wants_it_ = next().offer(request);
  const bool can_afford = segments_walked_ < kMostSegmentsWalked + offered_;
  const bool is_wanted = is_notable(own, request.duration()) ? can_afford || next_wants_it_
                                                             : can_afford && offered_ <= kFewRequests;
  if (is_wanted || is_featured) wanted_ = {.shift = shift, .is_featured = is_featured};
  return next_wants_it_ || wanted_;
}

bool ExampleCollector::is_notable(EndpointExamples& kept, Nanos duration) const {
  const std::size_t band = DurationBands::band_of(duration);
  if (band >= kept.draws.size()) kept.draws.resize(band + 1);
  const bool is_drawn = scramble(offered_) > kept.draws[band];
  if (is_drawn) kept.draws[band] = scramble(offered_);

  std::vector<Nanos>& slowest = kept.slowest;
  if (slowest.size() == kSlowestKept && duration <= slowest.back()) return is_drawn;
  slowest.insert(std::ranges::upper_bound(slowest, duration, std::greater{}), duration);
  slowest.resize(std::min(slowest.size(), kSlowestKept));
  return true;
}

// Each endpoint's oldest unfinished request is kept. It also stands for a hung one that set off a snapshot,
// which has no id to match.
bool ExampleCollector::offer_partial(const Request& request) {
  next_wants_it_ = next().offer_partial(request);
  wanted_.reset();
  if (!request.is_unfinished || request.endpoint == kUnknownEndpoint) return next_wants_it_;
  EndpointExamples& own = examples_of(request.endpoint);
  const bool is_featured = std::ranges::any_of(featured_, [&](const FeaturedRequest& each) {
    return each.is_unfinished && each.endpoint == own.name;
  });
  const auto is_older = [&](const ExampleRequest& each) {
    return each.request.is_unfinished && each.request.duration() >= request.duration();
  };
  if (!(next_wants_it_ || is_featured) || std::ranges::any_of(own.examples, is_older)) return next_wants_it_;
  std::erase_if(own.examples, [](const ExampleRequest& each) { return each.request.is_unfinished; });
  wanted_ = {.shift = shifts_.empty() ? 0 : shifts_.back(), .is_featured = is_featured};
  return true;
}

RequestTimeline* ExampleCollector::wanted_timeline() {
  const bool can_afford = records_searched_ < kRecordsAtFirst + kRecordsPerRequest * offered_;
  return wanted_ && (can_afford || wanted_->is_featured) ? &wanted_->timeline : nullptr;
}

void ExampleCollector::take(const Request& request, const Path& path, std::vector<Annotation> annotations) {
  if (next_wants_it_) next().take(request, path, {});
  if (!wanted_) return;
  ExampleRequest taken = std::move(*wanted_);
  wanted_.reset();
  ExampleRequest& example = examples_of(request.endpoint).examples.emplace_back(std::move(taken));
  example.request = request;
  example.path = path;
  segments_walked_ += path.segments.size();
  example.annotations = std::move(annotations);
  for (Annotation& annotation : example.annotations) {
    clip_text(annotation.name);
    clip_text(annotation.message);
  }
  ensure_timeline(example);
  thin_timeline(example.timeline, request.duration());
  records_searched_ += example.timeline.records_searched;
  bytes_ += example.bytes();
  if (bytes_ > max_bytes_) make_room();
}

void ExampleCollector::prioritize(EndpointExamples& kept) const {
  std::vector<ExampleRequest>& examples = kept.examples;
  std::ranges::stable_sort(examples, std::greater{},
                           [](const ExampleRequest& each) { return each.request.duration(); });
  const auto band_at = [&](std::size_t index) {
    return DurationBands::band_of(examples[index].request.duration());
  };
  std::size_t rank = 0;
  std::size_t in_band = 0;
  bool has_typical = false;
  for (std::size_t index = 0; index < examples.size(); ++index) {
    ExampleRequest& example = examples[index];
    in_band = index > 0 && band_at(index - 1) == band_at(index) ? in_band + 1 : 0;
    // The bands take turns, so that a crowded band does not fill the page.
    example.priority = in_band == 0 ? kFirstOfItsBand : kOrdinary + in_band;
    if (!example.request.is_unfinished && rank < kSlowestKept)
      example.priority = std::min(example.priority, kOfFirstImportance + rank++);
    if (band_at(index) <= kept.bands.median_band() && !std::exchange(has_typical, true))
      example.priority = kOfFirstImportance;
    if (example.request.is_unfinished) example.priority = kOfFirstImportance;
    if (example.is_featured) example.priority = 0;
  }
}

// Frees half of the budget, so that it rarely needs to run.
void ExampleCollector::make_room() {
  std::vector<ExampleRequest*> all;
  for (EndpointExamples& each : kept_) {
    prioritize(each);
    for (ExampleRequest& example : each.examples) all.push_back(&example);
  }
  std::ranges::stable_sort(all, {}, &ExampleRequest::priority);
  constexpr std::size_t kDropped = ~std::size_t{0};
  bytes_ = 0;
  for (ExampleRequest* example : all) {
    if (bytes_ + example->bytes() <= max_bytes_ / 2) {
      bytes_ += example->bytes();
    } else {
      example->priority = kDropped;
    }
  }
  for (EndpointExamples& each : kept_)
    std::erase_if(each.examples, [](const ExampleRequest& example) { return example.priority == kDropped; });
}

// A long recording's ordinary examples are mostly from its first moments and would misrepresent
// it, so they are dropped.
void ExampleCollector::close() {
  for (EndpointExamples& each : kept_) {
    prioritize(each);
    if (offered_ <= 2 * kFewRequests) continue;
    std::erase_if(each.examples, [](const ExampleRequest& example) { return example.priority >= kOrdinary; });
  }
}

}  // namespace longpole
