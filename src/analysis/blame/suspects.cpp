#include "analysis/blame/suspects.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <limits>
#include <utility>

#include "analysis/blame/blame.h"
#include "analysis/ranking_thresholds.h"

namespace longpole {
namespace {

constexpr std::size_t kWholeStack = std::numeric_limits<std::size_t>::max();

}  // namespace

TimeProfile mean_profile(std::span<const WeightedRequest> requests, Nanos ceiling) {
  double total_weight = 0;
  for (const WeightedRequest& request : requests) total_weight += request.weight;
  TimeProfile profile;
  for (const auto& [summary, weight] : requests) {
    const bool is_outlier = summary->duration > ceiling;
    const double scale =
        is_outlier ? static_cast<double>(ceiling) / static_cast<double>(summary->duration) : 1;
    for (const auto& part : summary->parts) {
      profile[part.chain] += static_cast<double>(part.time) * scale * weight / total_weight;
    }
  }
  return profile;
}

double total_of(const TimeProfile& profile) {
  double total = 0;
  for (const auto& entry : profile) total += entry.second;
  return total;
}

void Suspect::absorb(const Suspect& other) {
  excess += other.excess;
  typical += other.typical;
  chains.insert(chains.end(), other.chains.begin(), other.chains.end());
  std::ranges::sort(chains);
}

Nanos Suspect::time_in(const RequestSummary& request) const {
  Nanos time = 0;
  for (const auto& part : request.parts)
    time += std::ranges::binary_search(chains, part.chain) ? part.time : 0;
  return time;
}

Nanos Suspect::gain_in(const RequestSummary& request) const {
  Nanos gain = 0;
  for (auto part = request.parts.begin(); part != request.parts.end();) {
    const std::uint32_t slack = part->slack;
    Nanos time = 0;
    for (; part != request.parts.end() && part->slack == slack; ++part) {
      time += std::ranges::binary_search(chains, part->chain) ? part->time : 0;
    }
    gain += std::min(time, request.slacks[slack]);
  }
  return std::clamp<Nanos>(time_in(request) - static_cast<Nanos>(typical), 0, gain);
}

SuspectFinder::SuspectFinder(const ChainTable& chains, const FunctionSet& helpers, TimeProfile typical,
                             std::string_view handler)
    : chains_(chains),
      stacks_(chains.stacks()),
      helpers_(helpers),
      typical_(std::move(typical)),
      handler_(handler) {
  boost::unordered_flat_map<FunctionId, double> time_under;
  for (const auto& [chain, time] : typical_) {
    FunctionSet functions;
    for (const Link& link : chains_[chain]) {
      if (link.role == Role::caused_by) continue;
      for (StackId at = link.stack; at != StackId::none; at = stacks_.caller(at))
        functions.insert(stacks_.function(at));
    }
    for (const FunctionId function : functions) time_under[function] += time;
  }
  const double least = kUsualShare * total_of(typical_);
  for (const auto& [function, time] : time_under) {
    if (time >= least) usual_.insert(function);
  }
  usual_.insert(stacks_.find_function(handler_));
}

std::vector<Suspect> SuspectFinder::compare(const TimeProfile& slow) const {
  std::map<Kind, Items> by_kind;
  const auto add = [&](ChainId id, double slow_time, double typical_time) {
    const Chain chain = chains_[id];
    by_kind[kind_of(chain)].push_back(
        {id, site_of(chain, stacks_).stack, slow_time - typical_time, typical_time});
  };
  for (const auto& [chain, time] : slow) add(chain, time, typical_.contains(chain) ? typical_.at(chain) : 0);
  for (const auto& [chain, time] : typical_) {
    if (!slow.contains(chain)) add(chain, 0, time);
  }

  std::vector<Suspect> suspects;
  for (const auto& [kind, items] : by_kind) {
    if (is_on_cpu(kind)) {
      add_by_subtree(items, suspects);
    } else if (kind == Kind::runnable) {
      add_starvation(items, suspects);
    } else {
      add_by_function(items, suspects);
    }
  }
  std::erase_if(suspects, [](const Suspect& suspect) { return suspect.excess < 1; });
  std::ranges::stable_sort(suspects, std::greater{}, &Suspect::excess);
  return suspects;
}

void SuspectFinder::add_by_function(const Items& items, std::vector<Suspect>& suspects) const {
  std::map<FunctionId, Items> by_function;
  for (const Item& item : items) by_function[function_to_blame(item.site, stacks_)].push_back(item);
  for (const auto& entry : by_function) suspects.push_back(suspect_from(entry.second, kWholeStack));
}

void SuspectFinder::add_by_subtree(const Items& items, std::vector<Suspect>& suspects) const {
  CallTree tree(stacks_, helpers_, usual_);
  for (std::size_t index = 0; index < items.size(); ++index)
    tree.add(items[index].site, items[index].excess, index);

  const auto first = static_cast<std::ptrdiff_t>(suspects.size());
  for (int taken = 0; taken < kMaxSubtrees; ++taken) {
    const CallTree::Subtree subtree = tree.take_heaviest();
    if (subtree.items.empty()) break;
    Items members;
    for (const std::size_t index : subtree.items) members.push_back(items[index]);
    Suspect found = suspect_from(members, subtree.depth);
    const auto same = std::find_if(suspects.begin() + first, suspects.end(), [&](const Suspect& other) {
      return other.blame.function == found.blame.function;
    });
    if (same == suspects.end()) {
      suspects.push_back(std::move(found));
    } else {
      same->absorb(found);
    }
  }
}

// The place where a goroutine waits for a CPU explains nothing, so all such waits form one cause. If one
// function was using the CPUs for half of that excess, it gets the blame.
void SuspectFinder::add_starvation(const Items& items, std::vector<Suspect>& suspects) const {
  Items hogged;
  Items rest;
  for (const Item& item : items)
    (chains_[item.chain].back().role == Role::caused_by ? hogged : rest).push_back(item);
  std::vector<Suspect> hogs;
  add_by_subtree(hogged, hogs);

  Suspect& starvation = suspects.emplace_back(suspect_from(items, kWholeStack));
  const auto hog = std::ranges::max_element(hogs, {}, &Suspect::excess);
  if (hog != hogs.end() && 2 * hog->excess >= starvation.excess) {
    starvation.blame = hog->blame;
    return;
  }
  starvation.blame.function = "(many functions)";
  starvation.blame.frame = StackId::none;
  if (starvation.blame.chain.back().role == Role::caused_by) starvation.blame.chain.pop_back();
}

Suspect SuspectFinder::suspect_from(const Items& items, std::size_t depth) const {
  Suspect suspect;
  double guessed = 0;
  for (const Item& item : items) {
    suspect.chains.push_back(item.chain);
    suspect.excess += item.excess;
    suspect.typical += item.typical;
    guessed += site_of(chains_[item.chain], stacks_).evidence == Evidence::next_event ? item.excess : 0;
  }
  std::ranges::sort(suspect.chains);

  const Item& largest = *std::ranges::max_element(items, {}, &Item::excess);
  const Chain chain = chains_[largest.chain];
  const std::vector<StackId> prefixes = frames_in_tree(stacks_, largest.site, usual_, helpers_);
  const StackId frame = frame_to_blame(depth < prefixes.size() ? prefixes[depth - 1] : largest.site, stacks_);
  suspect.blame = {kind_of(chain),
                   std::string(function_label(stacks_, frame)),
                   frame,
                   {chain.begin(), chain.end()},
                   2 * guessed > suspect.excess};
  return suspect;
}

}  // namespace longpole
