#include "runtimes/dotnet/walk/sample_inference.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/hash.h"

namespace longpole::dotnet {

void SampleInference::on_event(ThreadId thread, Nanos time, const Sign& sign) {
  if (threads_.size() == kMaxSilences) forget();
  const auto [entry, is_new] = threads_.try_emplace(thread);
  Thread& known = entry->second;
  if (!is_new && !sign.was_idle && time - known.time >= kLongSilence) {
    add({thread, known.time, time, scramble(pack(known.event, known.code)) ^ pack(sign.event, sign.code),
         sign.activity});
  }
  known = {time, sign.event, sign.code != 0 || sign.takes_work ? sign.code : known.code};
}

void SampleInference::on_lock_held(ThreadId owner, Nanos from, Nanos until, std::uint64_t lock) {
  if (until - from >= kLongSilence) add({owner, from, until, lock, 0, true});
}

void SampleInference::add(const Silence& silence) {
  if (silences_.size() < kMaxSilences) silences_.push_back(silence);
}

void SampleInference::infer(const EndpointOfActivity& endpoint_of) {
  std::vector<Silence> unsampled;
  for (Silence& silence : silences_) {
    silence.site = scramble(silence.site) ^ endpoint_of(silence.activity);
    if (states_.covers(silence.thread, silence.from, silence.until)) {
      learn_from(silence);
    } else {
      unsampled.push_back(silence);
    }
  }
  silences_.clear();

  std::ranges::stable_sort(unsampled, {}, &Silence::from);
  for (const Silence& silence : unsampled) {
    const Example* example = example_for(silence);
    if (example == nullptr) continue;
    for (ThreadState state : example->states) {
      const bool is_oldest = state.first == example->states.front().first;
      state.first = is_oldest ? silence.from : std::max(silence.from, silence.until + state.first);
      state.last += silence.until;
      states_.add_inferred(silence.thread, state);
    }
  }
}

void SampleInference::learn_from(const Silence& silence) {
  constexpr std::size_t kMostStates = 32;
  if (examples_.size() == kMaxSites && !examples_.contains(silence.site)) return;
  std::vector<ThreadState> seen;
  states_.between(silence.thread, silence.from, silence.until, seen);
  if (seen.empty()) return;

  Example example{silence.until - silence.from};
  std::map<std::pair<Kind, FunctionId>, Nanos> times;
  Nanos most = -1;
  const std::size_t stride = seen.size() / kMostStates + 1;
  std::size_t index = 0;
  for (const ThreadState& state : std::views::reverse(seen)) {
    const Nanos time = times[{state.kind, traits_.best_owned_function(state.stack)}] +=
        state.last - state.first;
    if (time > most) example.main = state;
    most = std::max(most, time);
    if (index++ % stride == 0)
      example.states.push_back({.first = state.first - silence.until,
                                .stack = state.stack,
                                .kind = state.kind,
                                .holder = states_.holder_for(silence.thread, state)});
    example.states.back().last = state.last - silence.until;
  }

  // Long silences are the ones that matter, and short ones can be many.
  std::vector<Example>& examples = examples_[silence.site];
  examples.push_back(std::move(example));
  if (examples.size() > kMaxExamples)
    examples.erase(std::ranges::min_element(examples, {}, &Example::length));
}

// The one nearest in length, if two thirds of those that are alike agree with it.
const SampleInference::Example* SampleInference::example_for(const Silence& silence) const {
  const auto examples = examples_.find(silence.site);
  if (examples == examples_.end()) return nullptr;
  const Nanos length = silence.until - silence.from;
  std::vector<const Example*> alike;
  for (const Example& example : examples->second) {
    if (silence.is_of_lock || (example.length <= 2 * length && length <= 2 * example.length))
      alike.push_back(&example);
  }
  if (alike.empty()) return nullptr;

  const auto cause_of = [this](const Example* each) { return traits_.best_owned_function(each->main.stack); };
  std::ranges::stable_sort(alike, {},
                           [length](const Example* each) { return std::abs(each->length - length); });
  const auto chosen = std::ranges::find_if(alike, [&](const Example* each) {
    return 3 * std::ranges::count(alike, cause_of(each), cause_of) >= 2 * std::ssize(alike);
  });
  if (chosen == alike.end()) return nullptr;
  // Had the thread computed, the kernel would have sampled it.
  const bool is_ruled_out =
      (*chosen)->main.kind == Kind::running && states_.sampled_cpu(silence.from, silence.until);
  return is_ruled_out ? nullptr : *chosen;
}

}  // namespace longpole::dotnet
