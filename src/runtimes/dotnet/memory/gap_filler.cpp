#include "runtimes/dotnet/memory/gap_filler.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/hash.h"

namespace longpole::dotnet {
namespace {

constexpr std::size_t kMostDrawn = 3000;
constexpr std::size_t kMostTriggers = 5000;
// This much of a long burst is enough to fill the gap before it.
constexpr Nanos kHeadOfBurst = kSecond;
// A gap's estimates are summed over this long, or over this share of a long gap.
constexpr Nanos kShortestPiece = 500 * kMillisecond;
constexpr Nanos kMostPieces = 6;
// Bytes beyond this many times the usual are a spike, which the samples next to it say nothing about.
constexpr double kMostBeyondUsual = 3;
// Two mixes differ if this share of the bytes is from other code.
constexpr double kDifferentMix = 0.3;
constexpr double kShareOfUnseenCode = 0.02;
constexpr std::size_t kFewestUnsampledTriggers = 3;
constexpr std::size_t kTriggersCompared = 10;
// The logarithm of the odds against the latest triggers coming from the last burst's mix.
constexpr double kEvidenceOfChange = 6;

}  // namespace

double GapFiller::Mix::share_of(Code code) const {
  const auto found = shares.find(code);
  return std::max(found == shares.end() ? 0 : found->second, kShareOfUnseenCode);
}

double GapFiller::Mix::bytes_in(Nanos time) const {
  return bytes * in_seconds(time) / in_seconds(std::max(length, kMillisecond));
}

GapFiller::Code GapFiller::code_of(const StackHandle& stack) {
  const StackTable& stacks = namer_.stacks();
  const StackId inner = stacks.best_owned_frame(namer_.name(stack));
  return pack(static_cast<std::uint32_t>(stacks.function(inner)),
              static_cast<std::uint32_t>(stacks.function(stacks.best_owned_frame(stacks.caller(inner)))));
}

GapFiller::Mix GapFiller::mix_of(Nanos length) {
  Mix mix{.length = length};
  std::map<std::pair<const OpenStack*, TextId>, std::size_t> known;
  for (const auto& [sample, stack] : drawn_) {
    const auto [entry, is_new] = known.try_emplace({stack.get(), sample.type}, mix.kinds.size());
    if (is_new) mix.kinds.push_back({{.type = sample.type, .count = 0}, stack});
    mix.kinds[entry->second].sample.bytes += sample.bytes;
    mix.bytes += static_cast<double>(sample.bytes);
  }
  for (const auto& [sample, stack] : mix.kinds)
    mix.shares[code_of(stack)] += static_cast<double>(sample.bytes) / std::max(mix.bytes, 1.0);
  return mix;
}

void GapFiller::begin_burst(Nanos time) {
  burst_began_ = drawn_from_ = time;
  drawn_.clear();
  has_mix_changed_ = false;
}

void GapFiller::end_burst(Nanos length, bool is_regular) {
  if (!burst_began_) return;
  const Nanos began = *burst_began_;
  const Nanos end = began + std::clamp<Nanos>(length, 0, kForever / 4);
  Mix mix = mix_of(end - drawn_from_);
  if (last_) fill_gap(began, &mix);
  if (is_regular) last_ = std::move(mix);
  gap_from_ = end;
  burst_began_.reset();
  drawn_.clear();
}

void GapFiller::add(const Sample& sample, const StackHandle& stack) {
  if (!burst_began_) return;
  drawn_.push_back({sample, stack});
  // A long burst speaks for the time after it with its last second only.
  while (drawn_.size() > kMostDrawn || (!last_ && drawn_.size() > kMostDrawn / 10 &&
                                        drawn_.front().sample.time < sample.time - kHeadOfBurst)) {
    drawn_from_ = drawn_.front().sample.time;
    drawn_.pop_front();
  }
}

void GapFiller::add(const Collection& collection, const StackHandle& stack) {
  if (collection.shares_trigger || (!last_ && !burst_began_)) return;
  const Nanos start = collection.time - collection.duration;
  if (!triggers_.empty() && start <= triggers_.back().time) return;
  const bool is_measured = !triggers_.empty() && !collection.is_background;
  triggers_.push_back({triggers_.empty() ? start : triggers_.back().time, start,
                       is_measured ? collection.allocated_bytes : 0, stack});
  while (triggers_.size() > (last_ ? kMostTriggers : kTriggersCompared)) triggers_.pop_front();
  if (last_ && !burst_began_) look_for_change();
}

void GapFiller::advance_to(Nanos time) {
  if (!last_ || !burst_began_ || time < *burst_began_ + kHeadOfBurst + kSecond) return;
  const Nanos began = *burst_began_;
  const Mix head = mix_of(time - drawn_from_);
  fill_gap(began, &head);
}

void GapFiller::finish(Nanos time) {
  if (burst_began_) end_burst(time - *burst_began_, false);
  if (last_) fill_gap(time, nullptr);
}

// The share among the last few triggers up to that time. Bias makes it differ from the share of the bytes.
double GapFiller::share_of_triggers(Code code, Nanos until) {
  const auto end = std::ranges::upper_bound(triggers_, until, {}, &Trigger::time);
  const auto count = std::min<std::ptrdiff_t>(end - triggers_.begin(), kTriggersCompared);
  const auto same =
      std::count_if(end - count, end, [&](const Trigger& each) { return code_of(each.stack) == code; });
  return count == 0 ? 0 : static_cast<double>(same) / static_cast<double>(count);
}

void GapFiller::look_for_change() {
  const Code code = code_of(triggers_.back().stack);
  const double usual = std::max(last_.value().share_of(code), share_of_triggers(code, gap_from_));
  double same = 0;
  double all = 0;
  for (auto each = triggers_.rbegin();
       each != triggers_.rend() && each->time > gap_from_ && all < kTriggersCompared; ++each) {
    same += code_of(each->stack) == code ? 1 : 0;
    ++all;
    const double seen = same / all;
    const double odds = same * std::log(seen / usual) +
                        (same < all && usual < 1 ? (all - same) * std::log((1 - seen) / (1 - usual)) : 0);
    has_mix_changed_ |= seen > usual && odds > kEvidenceOfChange;
  }
}

// The likeliest time at which the last burst's mix gave way to the next's. Without evidence, it is the
// middle.
Nanos GapFiller::find_change(std::span<const Trigger> inside, Nanos until, const Mix& next) {
  const Mix& last = last_.value();
  double overlap = 0;
  for (const auto& [code, share] : last.shares) overlap += std::min(share, next.share_of(code));
  const Nanos middle = std::midpoint(gap_from_, until);
  if (1 - overlap < kDifferentMix || last.bytes == 0 || next.bytes == 0) return middle;

  double for_last = 0;
  double best = 0;
  Nanos earliest = gap_from_;
  Nanos latest = inside.empty() ? until : inside.front().time;
  for (std::size_t index = 0; index < inside.size(); ++index) {
    const Code code = code_of(inside[index].stack);
    for_last += std::log(last.share_of(code) / next.share_of(code));
    if (for_last > best) earliest = inside[index].time;
    if (for_last >= best) latest = index + 1 < inside.size() ? inside[index + 1].time : until;
    best = std::max(best, for_last);
  }
  return std::midpoint(earliest, latest);
}

// Which of the triggers are from code that ran only between the two bursts.
std::vector<bool> GapFiller::find_unsampled(std::span<const Trigger> inside, Nanos until, const Mix* next) {
  std::map<Code, std::vector<std::size_t>> places;
  for (std::size_t index = 0; index < inside.size(); ++index)
    places[code_of(inside[index].stack)].push_back(index);
  std::vector<bool> is_unsampled(inside.size());
  for (const auto& [code, indexes] : places) {
    const bool is_sampled = last_.value().share_of(code) > kShareOfUnseenCode ||
                            (next != nullptr && next->share_of(code) > kShareOfUnseenCode);
    // Code that set off collections right up to a burst, which did not see it, owes them to bias.
    const bool is_biased = share_of_triggers(code, gap_from_) > 0 ||
                           (next != nullptr && indexes.back() + 1 == inside.size() &&
                            triggers_.back().time > until && code_of(triggers_.back().stack) == code);
    const bool is_run =
        indexes.size() >= kFewestUnsampledTriggers && 2 * indexes.size() > indexes.back() - indexes.front();
    for (const std::size_t index : indexes) is_unsampled[index] = is_run && !is_sampled && !is_biased;
  }
  return is_unsampled;
}

void GapFiller::spread(const Mix& mix, Nanos time, double bytes) {
  for (Drawn kind : mix.kinds) {
    kind.sample.time = time;
    kind.sample.bytes = static_cast<std::uint64_t>(
        std::min(static_cast<double>(kind.sample.bytes) * bytes / std::max(mix.bytes, 1.0), 0x1p50));
    if (kind.sample.bytes > 0) emit_(kind.sample, kind.stack);
  }
}

void GapFiller::fill_gap(Nanos until, const Mix* next) {
  const std::vector<Trigger> after(std::ranges::upper_bound(triggers_, gap_from_, {}, &Trigger::time),
                                   triggers_.end());
  const std::span<const Trigger> inside(after.begin(),
                                        std::ranges::upper_bound(after, until, {}, &Trigger::time));
  const Nanos change = next == nullptr ? until : find_change(inside, until, *next);
  const std::vector<bool> is_unsampled = find_unsampled(inside, until, next);

  std::vector<double> rates;
  for (const Trigger& each : triggers_) {
    if (each.bytes > 0) rates.push_back(static_cast<double>(each.bytes) / in_seconds(each.time - each.from));
  }
  std::ranges::sort(rates);
  const double usual_rate = rates.size() < kFewestUnsampledTriggers ? 0 : rates[rates.size() / 2];

  const Nanos piece = std::max(kShortestPiece, (until - gap_from_) / kMostPieces);
  Nanos piece_from = gap_from_;
  double piece_bytes = 0;
  std::size_t index = 0;
  for (Nanos from = gap_from_; from < until;) {
    while (index < after.size() && after[index].time <= from) ++index;
    const Mix& mix = from < change ? last_.value() : *next;
    const Nanos piece_end = std::min({piece_from + piece, from < change ? change : until, until});
    const Nanos end = index < after.size() ? std::min(piece_end, after[index].time) : piece_end;
    const double usual = std::max(mix.bytes_in(end - from), usual_rate * in_seconds(end - from));
    double bytes = mix.bytes_in(end - from);
    if (index < after.size() && after[index].bytes > 0)
      bytes = static_cast<double>(after[index].bytes) * in_seconds(end - from) /
              in_seconds(after[index].time - after[index].from);
    // A burst of milliseconds is a poor measure of the rate, so the collections beside the time are asked
    // first.
    else if (usual_rate > 0)
      bytes = usual_rate * in_seconds(end - from);
    if (index < inside.size() && is_unsampled[index]) {
      emit_({.time = end, .bytes = static_cast<std::uint64_t>(std::min(bytes, 0x1p50)), .count = 0},
            inside[index].stack);
    } else {
      piece_bytes += std::min(bytes, kMostBeyondUsual * usual);
    }
    from = end;
    if (end < piece_end) continue;
    spread(mix, std::midpoint(std::exchange(piece_from, end), end), std::exchange(piece_bytes, 0));
  }
  last_.reset();
  while (triggers_.size() > kTriggersCompared && triggers_[kTriggersCompared].time <= until)
    triggers_.pop_front();
}

}  // namespace longpole::dotnet
