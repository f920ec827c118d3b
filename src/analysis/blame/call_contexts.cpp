#include "analysis/blame/call_contexts.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "analysis/ranking_thresholds.h"
#include "base/hash.h"

namespace longpole {
namespace {

// A helper can be reached in thousands of ways. The busiest say enough.
constexpr std::size_t kMostContextsCompared = 200;

std::uint64_t context_key(std::uint32_t caller, TextId function) {
  return pack(caller, static_cast<std::uint32_t>(function));
}

}  // namespace

double CallContexts::Context::requests_over(double time) const {
  const auto shorter =
      std::ranges::partition_point(visits, [time](const Visit& each) { return each.time >= time; });
  return shorter == visits.begin() ? 0 : shorter[-1].weight;
}

double CallContexts::Context::median() const {
  const auto middle = std::ranges::partition_point(
      visits, [this](const Visit& each) { return 2 * each.weight <= requests(); });
  return middle == visits.end() ? 0 : middle->time;
}

CallContexts::ContextId CallContexts::intern(Chain chain) {
  if (traits_of(kind_of(chain)).strikes_by_chance()) return kRoot;
  const Link* wait = wait_for_holder_in(chain, stacks_);
  const Link* first_wait =
      std::ranges::find_if(chain.data(), wait == nullptr ? chain.data() : wait, &Link::waits_for_holder);
  const CallPath path = wait == nullptr ? call_path_of(chain, stacks_)
                                        : call_path_through({chain.data(), first_wait + 1}, stacks_);
  for (const StackId frame : path.frames) served_.insert(stacks_.function(frame));
  // A guessed stack can put a function under one that never calls it.
  if (wait != nullptr || chain.back().evidence == Evidence::next_event) return kRoot;

  ContextId context = kRoot;
  for (const StackId frame : path.frames) {
    const TextId function = stacks_.enclosing(frame);
    const auto [entry, is_new] =
        ids_.try_emplace(context_key(context, function), static_cast<ContextId>(contexts_.size()));
    if (is_new) {
      ContextId outer = context;
      while (outer != kRoot && contexts_[outer].function != function) outer = contexts_[outer].caller;
      // A closure that is called back is no new call of the function that holds it.
      const bool is_callback = outer != kRoot && stacks_.is_closure(frame);
      contexts_.push_back({context, function, is_callback ? kRoot : outer});
      if (!stacks_.is_closure(frame)) by_function_[function].push_back(entry->second);
    }
    context = entry->second;
  }
  return context;
}

void CallContexts::add(std::span<const WeightedRequest> requests, const ChainTable& chains) {
  boost::unordered_flat_map<ContextId, Nanos> times;
  for (const auto& [summary, weight] : requests) {
    times.clear();
    for (const RequestSummary::Part& part : summary->parts) {
      // Time in a callee is also time under the function that called it.
      for (std::optional leg = part.chain; leg; leg = chains.rest_of(*leg)) {
        const auto [innermost, is_new] = by_chain_.try_emplace(chains.head_of(*leg));
        if (is_new) innermost->second = intern(chains[innermost->first]);
        for (ContextId at = innermost->second; at != kRoot; at = contexts_[at].caller) {
          times[at] += part.time;
          if (const ContextId outer = contexts_[at].within; outer != kRoot) times[outer] -= part.time;
        }
      }
    }
    for (const auto& [context, time] : times)
      contexts_[context].visits.push_back({static_cast<float>(time), static_cast<float>(weight)});
  }
}

void CallContexts::finish() {
  for (Context& context : contexts_) {
    std::ranges::sort(context.visits, std::greater{}, &Visit::time);
    float longer = 0;
    for (Visit& visit : context.visits) visit.weight = longer += visit.weight;
  }
  for (auto& entry : by_function_) {
    std::vector<ContextId>& ids = entry.second;
    std::ranges::stable_sort(ids, std::greater{}, [this](ContextId id) { return contexts_[id].requests(); });
    ids.resize(std::min(ids.size(), kMostContextsCompared));
  }
  by_chain_ = {};
}

const CallContexts::Context* CallContexts::find(std::span<const StackId> frames) const {
  ContextId context = kRoot;
  for (const StackId frame : frames) {
    const auto known = ids_.find(context_key(context, stacks_.enclosing(frame)));
    if (known == ids_.end()) return nullptr;
    context = known->second;
  }
  return context == kRoot ? nullptr : &contexts_[context];
}

std::optional<double> CallContexts::usual_time(std::span<const StackId> frames) const {
  const Context* context = find(frames);
  return context == nullptr ? std::nullopt : std::optional(context->median());
}

std::vector<CallContexts::OtherCaller> CallContexts::other_callers(std::span<const StackId> frames,
                                                                   double time) const {
  const auto all = by_function_.find(stacks_.enclosing(frames.back()));
  if (all == by_function_.end()) return {};

  // What a holder costs each waiter can be more than it ever takes itself, or less than it usually does.
  const Context* own = find(frames);
  if (own != nullptr) time = std::clamp<double>(time, own->median(), own->visits.front().time);
  const bool is_always_slow = own == nullptr || time < 2 * own->median();
  const auto slow_requests = [&](const Context& context) {
    return context.requests_over(is_always_slow ? kSlowLikeAlways * time
                                                : context.median() + kSlowLikeTail * (time - own->median()));
  };
  const double own_rate = own == nullptr ? 1 : slow_requests(*own) / own->requests();

  struct Tally {
    double requests = 0;
    double slow = 0;
  };
  std::map<std::pair<std::size_t, TextId>, Tally> by_caller;
  const auto function_at = [&](std::size_t index) { return stacks_.enclosing(frames[index]); };
  for (const ContextId id : all->second) {
    std::size_t joins_at = frames.size() - 1;
    ContextId caller = contexts_[id].caller;
    for (; joins_at > 0 && caller != kRoot && contexts_[caller].function == function_at(joins_at - 1);
         --joins_at)
      caller = contexts_[caller].caller;
    if (joins_at == 0 || caller == kRoot) continue;
    Tally& tally = by_caller[{joins_at, contexts_[caller].function}];
    tally.requests += contexts_[id].requests();
    tally.slow += slow_requests(contexts_[id]);
  }

  std::vector<OtherCaller> callers;
  for (const auto& [caller, tally] : by_caller) {
    const double expected = own_rate * tally.requests;
    const bool takes_as_long = tally.slow > 0 && tally.slow >= kRateOfSlowToo * expected;
    const bool is_slow = takes_as_long && time >= (is_always_slow ? kLeastSharedSlowness : kLeastSharedTail);
    callers.push_back(
        {caller.first, is_slow, !is_slow && expected >= kLeastExpectedSlow, takes_as_long && !is_slow});
  }
  return callers;
}

}  // namespace longpole
