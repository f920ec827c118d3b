#include "analysis/request_gallery.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

#include "analysis/scene_thinning.h"
#include "base/hash.h"

namespace longpole {
namespace {

// Gathering scenes may search this many records, which keeps it a small part of reading them.
constexpr std::uint64_t kRecordsAtFirst = 50'000'000;
constexpr std::uint64_t kRecordsPerRequest = 100;

constexpr std::size_t kDotsInAllBands = 4096;
constexpr std::size_t kMostDotsInBand = 256;
constexpr std::size_t kFewestDotsInBand = 8;
constexpr std::size_t kMaxAnnotationText = 300;

// Priorities. The slowest come between the first two, by their rank.
constexpr std::size_t kOfFirstImportance = 1;
constexpr std::size_t kFirstOfItsBand = RequestGallery::kSlowestKept / 4;
constexpr std::size_t kOrdinary = RequestGallery::kSlowestKept + 2;

// Without a scene, the whole path is drawn on the request's own row.
void ensure_scene(Exhibit& exhibit) {
  if (!exhibit.scene.actors.empty()) return;
  exhibit.scene.actors.emplace_back();
  exhibit.scene.places.assign(exhibit.path.segments.size(), 0);
  exhibit.scene.is_simplified = true;
}

void clip_text(std::string& text) {
  if (text.size() > kMaxAnnotationText) text = text.substr(0, kMaxAnnotationText) + "…";
}

}  // namespace

std::size_t Exhibit::bytes() const {
  std::size_t sum = sizeof(*this) + path.segments.size() * (sizeof(Segment) + sizeof(std::uint32_t)) +
                    path.links.size() * sizeof(Link) + scene.arrows.capacity() * sizeof(Scene::Arrow) +
                    scene.pauses.capacity() * sizeof(Scene::Pause);
  for (const Scene::Actor& actor : scene.actors)
    sum += sizeof(actor) + actor.stints.capacity() * sizeof(Scene::Stint);
  for (const Annotation& each : annotations) sum += sizeof(each) + each.name.size() + each.message.size();
  return sum;
}

RequestGallery::Wall& RequestGallery::wall(EndpointId endpoint) {
  if (index_of(endpoint) >= walls_.size()) walls_.resize(index_of(endpoint) + 1);
  return walls_[index_of(endpoint)];
}

void RequestGallery::name_endpoint(EndpointId endpoint, std::string_view name, RequestOrigin origin) {
  wall(endpoint).name = name;
  next_.name_endpoint(endpoint, name, origin);
}

bool RequestGallery::offer(const Request& request) {
  if (shifts_.empty() || request.id.recording != recording_) shifts_.push_back(latest_end_);
  recording_ = request.id.recording;
  const Nanos shift = shifts_.back();
  latest_end_ = std::max(latest_end_, shift + request.end);
  ++offered_;

  Wall& own = wall(request.endpoint);
  own.census.add({shift + request.start, request.duration()},
                 std::clamp(kDotsInAllBands / walls_.size(), kFewestDotsInBand, kMostDotsInBand));
  const bool is_featured = std::ranges::any_of(featured_, [&](const FeaturedRequest& each) {
    return each.id == RequestId{request.id.subject, request.id.ordinal} &&
           std::abs(each.duration - request.duration()) < kMillisecond;
  });
  wanted_.reset();
  if (is_notable(own, request.duration()) || is_featured || offered_ <= kFewRequests)
    wanted_ = {.shift = shift, .is_featured = is_featured};
  next_wants_it_ = next_.offer(request);
  return next_wants_it_ || wanted_;
}

bool RequestGallery::is_notable(Wall& wall, Nanos duration) const {
  const std::size_t band = RequestCensus::band_of(duration);
  if (band >= wall.draws.size()) wall.draws.resize(band + 1);
  const bool is_drawn = scramble(offered_) > wall.draws[band];
  if (is_drawn) wall.draws[band] = scramble(offered_);

  std::vector<Nanos>& slowest = wall.slowest;
  if (slowest.size() == kSlowestKept && duration <= slowest.back()) return is_drawn;
  slowest.insert(std::ranges::upper_bound(slowest, duration, std::greater{}), duration);
  slowest.resize(std::min(slowest.size(), kSlowestKept));
  return true;
}

Nanos RequestGallery::overdue_after() const {
  return std::ranges::any_of(featured_, &FeaturedRequest::is_unfinished) ? 0 : kForever;
}

// A request that hangs is still the longest of its endpoint's where the snapshot ends.
bool RequestGallery::offer_unfinished(const Request& so_far, bool trace_has_ended) {
  Wall& own = wall(so_far.endpoint);
  const auto is_its = [&](const FeaturedRequest& each) {
    return each.is_unfinished && each.endpoint == own.name;
  };
  const auto is_longer = [&](const Exhibit& each) {
    return each.is_unfinished && each.request.duration() >= so_far.duration();
  };
  if (!trace_has_ended || std::ranges::none_of(featured_, is_its) ||
      std::ranges::any_of(own.exhibits, is_longer))
    return false;
  std::erase_if(own.exhibits, [](const Exhibit& each) { return each.is_unfinished; });
  wanted_ = {.is_featured = true, .is_unfinished = true};
  next_wants_it_ = false;
  return true;
}

Scene* RequestGallery::wanted_scene() {
  const bool can_afford = records_searched_ < kRecordsAtFirst + kRecordsPerRequest * offered_;
  return wanted_ && (can_afford || wanted_->is_featured) ? &wanted_->scene : nullptr;
}

void RequestGallery::take(const Request& request, const Path& path, std::vector<Annotation> annotations) {
  if (next_wants_it_) next_.take(request, path, {});
  if (!wanted_) return;
  Exhibit taken = std::move(*wanted_);
  wanted_.reset();
  Exhibit& exhibit = wall(request.endpoint).exhibits.emplace_back(std::move(taken));
  exhibit.request = request;
  exhibit.path = path;
  exhibit.annotations = std::move(annotations);
  for (Annotation& annotation : exhibit.annotations) {
    clip_text(annotation.name);
    clip_text(annotation.message);
  }
  ensure_scene(exhibit);
  thin_scene(exhibit.scene, request.duration());
  records_searched_ += exhibit.scene.records_searched;
  bytes_ += exhibit.bytes();
  if (bytes_ > max_bytes_) make_room();
}

void RequestGallery::prioritize(Wall& wall) const {
  std::vector<Exhibit>& exhibits = wall.exhibits;
  std::ranges::stable_sort(exhibits, std::greater{},
                           [](const Exhibit& each) { return each.request.duration(); });
  const auto band_at = [&](std::size_t index) {
    return RequestCensus::band_of(exhibits[index].request.duration());
  };
  std::size_t rank = 0;
  std::size_t in_band = 0;
  bool has_typical = false;
  for (std::size_t index = 0; index < exhibits.size(); ++index) {
    Exhibit& exhibit = exhibits[index];
    in_band = index > 0 && band_at(index - 1) == band_at(index) ? in_band + 1 : 0;
    // Those of a band take turns with the other bands', so that a crowded one does not fill the page.
    exhibit.priority = in_band == 0 ? kFirstOfItsBand : kOrdinary + in_band;
    if (!exhibit.is_unfinished && rank < kSlowestKept)
      exhibit.priority = std::min(exhibit.priority, kOfFirstImportance + rank++);
    if (band_at(index) <= wall.census.median_band() && !std::exchange(has_typical, true))
      exhibit.priority = kOfFirstImportance;
    if (exhibit.is_featured) exhibit.priority = 0;
  }
}

// Frees half of the room, so that this is rare.
void RequestGallery::make_room() {
  std::vector<Exhibit*> all;
  for (Wall& each : walls_) {
    prioritize(each);
    for (Exhibit& exhibit : each.exhibits) all.push_back(&exhibit);
  }
  std::ranges::stable_sort(all, {}, &Exhibit::priority);
  constexpr std::size_t kDropped = ~std::size_t{0};
  bytes_ = 0;
  for (Exhibit* exhibit : all) {
    if (bytes_ + exhibit->bytes() <= max_bytes_ / 2) {
      bytes_ += exhibit->bytes();
    } else {
      exhibit->priority = kDropped;
    }
  }
  for (Wall& each : walls_)
    std::erase_if(each.exhibits, [](const Exhibit& exhibit) { return exhibit.priority == kDropped; });
}

// Of a long recording, the ordinary ones are mostly from its first moments, and would misrepresent it.
void RequestGallery::close() {
  for (Wall& each : walls_) {
    prioritize(each);
    if (offered_ <= 2 * kFewRequests) continue;
    std::erase_if(each.exhibits, [](const Exhibit& exhibit) { return exhibit.priority >= kOrdinary; });
  }
}

}  // namespace longpole
