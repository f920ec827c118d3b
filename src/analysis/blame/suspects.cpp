#include "analysis/blame/suspects.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include "analysis/blame/backlog.h"
#include "analysis/blame/call_tree.h"
#include "analysis/blame/hops.h"
#include "analysis/blame/stop_folding.h"
#include "analysis/ranking_thresholds.h"

namespace longpole {
namespace {

// One function is one cause, whether it slows its own requests, holds up others or takes their CPUs.
void merge_by_function(std::vector<Suspect>& suspects) {
  std::vector<Suspect> merged;
  for (Suspect& suspect : suspects) {
    const auto same = std::ranges::find_if(
        merged, [&](const Suspect& each) { return each.blame.is_same_cause(suspect.blame); });
    if (same == merged.end()) {
      merged.push_back(std::move(suspect));
    } else {
      same->blame.allocates |=
          suspect.blame.kind == Kind::gc_pause && suspect.excess >= kShareOfCollections * same->excess;
      same->absorb(suspect);
    }
  }
  suspects = std::move(merged);
}

void sort_by_excess(std::vector<Suspect>& suspects) {
  std::erase_if(suspects,
                [](const Suspect& suspect) { return suspect.excess < 1 || suspect.chains.empty(); });
  std::ranges::stable_sort(suspects, std::greater{}, &Suspect::excess);
}

}  // namespace

SuspectFinder::SuspectFinder(const ChainTable& chains, const Blamer& blamer, TimeProfile typical,
                             std::string_view handler)
    : chains_(chains), stacks_(chains.stacks()), blamer_(blamer), typical_(std::move(typical)) {
  boost::unordered_flat_map<TextId, double> time_under;
  for (const auto& [chain, use] : typical_) {
    boost::unordered_flat_set<TextId> functions;
    for (const Link& link : chains_[chain]) {
      if (link.role == Role::caused_by) break;
      for (StackId at = link.stack; at != StackId::none; at = stacks_.caller(at))
        functions.insert(stacks_.enclosing(at));
      if (link.waits_for_holder()) break;
    }
    for (const TextId function : functions) time_under[function] += use.time;
  }
  const double least = kUsualShare * total_of(typical_);
  for (const auto& [function, time] : time_under) {
    if (time >= least) usual_.insert(function);
  }
  usual_.insert(stacks_.enclosing(stacks_.find_function(handler)));
}

std::vector<Suspect> SuspectFinder::compare(const TimeProfile& slow,
                                            std::span<const WeightedRequest> slow_requests) const {
  if (!leaves_service(slow, chains_) && !leaves_service(typical_, chains_))
    return compare_in_service(slow, typical_, slow_requests);
  const RequestView caller(slow_requests, [this](ChainId chain) { return chains_.head_of(chain); });
  std::vector<Suspect> suspects;
  for (const Suspect& suspect : compare_in_service(as_caller_sees(slow, chains_),
                                                   as_caller_sees(typical_, chains_), caller.requests())) {
    std::ranges::move(follow_calls(suspect, slow, typical_, slow_requests, chains_, blamer_),
                      std::back_inserter(suspects));
  }
  sort_by_excess(suspects);
  merge_by_function(suspects);
  sort_by_excess(suspects);
  return suspects;
}

std::vector<Suspect> SuspectFinder::compare_in_service(const TimeProfile& slow, const TimeProfile& typical,
                                                       std::span<const WeightedRequest> slow_requests) const {
  Members own;
  std::map<WaitOn, Members> behind_holders;
  std::map<Kind, Members> by_chance;
  const auto add = [&](const ChainExcess& member) {
    const Chain chain = chains_[member.chain];
    if (traits_of(kind_of(chain)).strikes_by_chance()) return by_chance[kind_of(chain)].push_back(member);
    const Link* wait = wait_for_holder_in(chain, stacks_);
    (wait == nullptr ? own : behind_holders[wait->wait_on]).push_back(member);
  };
  for (const auto& [chain, use] : slow)
    add({chain, use, typical.contains(chain) ? typical.at(chain) : ChainUse{}});
  for (const auto& [chain, use] : typical) {
    if (!slow.contains(chain)) add({chain, {}, use});
  }

  std::vector<Suspect> suspects = find_subtrees(own);
  for (const auto& entry : behind_holders)
    std::ranges::move(find_subtrees(entry.second), std::back_inserter(suspects));
  for (const Kind kind : {Kind::preempted, Kind::off_cpu})
    fold_stretching(by_chance[kind], suspects, chains_, *this);

  for (const auto& [kind, members] : by_chance) {
    if (!members.empty()) suspects.push_back(find_culprit(members));
  }
  fold_unexplained_stops(suspects);
  sort_by_excess(suspects);
  fold_backlog(suspects, slow_requests, *this);
  sort_by_excess(suspects);
  merge_by_function(suspects);
  sort_by_excess(suspects);
  return suspects;
}

// The runtime truncates a deep stack at a point that depends on what it was calling, so its outer frames
// would put similar stacks in different subtrees. Such a path therefore starts at its last usual function
// that is not a helper.
std::size_t SuspectFinder::root_of_cut(std::span<const StackId> frames) const {
  std::size_t root = frames.size() - 1;
  while (root > 0 && (!is_usual(frames[root]) || blamer_.is_helper(frames[root]))) --root;
  return root;
}

std::vector<Suspect> SuspectFinder::find_subtrees(const Members& members) const {
  CallTree tree(stacks_, [this](StackId frame) { return typical_.empty() || is_usual(frame); });
  std::vector<std::pair<CallPath, std::size_t>> paths;  // Each with the index of its first frame in the tree.
  for (const ChainExcess& member : members) {
    const Chain chain = chains_[member.chain];
    CallPath path = call_path_of(chain, stacks_);
    path.frames.resize(blamer_.blamable_depth(chain, path));
    const std::size_t root = path.may_be_cut ? root_of_cut(path.frames) : 0;
    const double on_cpu = is_on_cpu(chain.back().kind) ? member.excess() : 0;
    tree.add(std::span(path.frames).subspan(root), {member.excess(), on_cpu, member.slow});
    paths.emplace_back(std::move(path), root);
  }

  struct Group {
    Members members;
    bool is_slow_for_all = false;
  };
  std::map<TextId, Group> by_function;
  std::vector<bool> is_taken(members.size());
  for (int taken = 0; taken < kMaxSubtrees; ++taken) {
    const std::optional<CallTree::Branch> branch = tree.find_heaviest();
    if (!branch) break;
    const auto& [path, root] = paths[branch->item];
    const Blamer::Choice choice =
        blamer_.choose(std::span(path.frames).first(root + branch->depth), branch->use,
                       wait_on_of(chains_[members[branch->item].chain], stacks_));
    Group& group = by_function[stacks_.enclosing(path.frames[choice.index])];
    group.is_slow_for_all |= choice.is_slow_for_all;
    // All that is under the blamed function's one call belongs together. Its other calls may be other causes.
    for (const std::size_t item : tree.take(*branch, std::max(choice.index + 1, root) + 1 - root)) {
      group.members.push_back(members[item]);
      is_taken[item] = true;
    }
  }
  // A recording may show one call under different outer frames. What typical requests spend on it under
  // others still counts against its excess.
  for (std::size_t item = 0; item < members.size(); ++item) {
    if (is_taken[item]) continue;
    const ChainExcess& member = members[item];
    const StackId frame = blamer_.frame_to_blame(chains_[member.chain], member.typical);
    if (const auto group = by_function.find(stacks_.enclosing(frame)); group != by_function.end())
      group->second.members.push_back(member);
  }

  std::vector<Suspect> suspects;
  for (const auto& [function, group] : by_function) {
    suspects.push_back(make_suspect(group.members, function, chains_, blamer_));
    suspects.back().blame.is_slow_for_all = group.is_slow_for_all;
  }
  return suspects;
}

// The place where a pause or a wait for a CPU strikes explains nothing, so all of one kind form one cause. If
// one function brought much of it about, that function gets the blame.
Suspect SuspectFinder::find_culprit(const Members& members) const {
  Members caused;
  std::ranges::copy_if(members, std::back_inserter(caused), [this](const ChainExcess& each) {
    const Chain chain = chains_[each.chain];
    return chain.back().role == Role::caused_by &&
           (kind_of(chain) != Kind::throttled || blamer_.is_one_job(call_path_of(chain, stacks_)));
  });
  const std::vector<Suspect> culprits = find_subtrees(caused);
  const auto culprit = std::ranges::max_element(culprits, {}, &Suspect::excess);
  Suspect all = make_suspect(members, TextId::none, chains_, blamer_);
  if (culprit == culprits.end()) return all;
  const bool blocks = all.blame.kind == Kind::runnable && culprit->blame.chain.back().kind != Kind::running;
  if (culprit->excess >= (blocks ? kShareOfABlocker : kShareOfACulprit) * all.excess) {
    all.blame = culprit->blame;
    all.described = culprit->described;
    all.counted = culprit->counted;
  }
  return all;
}

}  // namespace longpole
