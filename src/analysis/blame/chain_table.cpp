#include "analysis/blame/chain_table.h"

#include <algorithm>
#include <array>
#include <bit>

#include "analysis/blame/blame.h"

namespace longpole {

ChainId ChainTable::intern(Chain chain) {
  if (const auto known = ids_.find(chain); known != ids_.end()) return known->second;
  if (chains_.size() < kMaxChains) return add(chain);

  if (chain.size() > 1) warnings_.add(Warning::too_many_chains);
  const Chain own = first_leg(chain);
  const Link& site = site_of(own, stacks_);
  const Link& last = last_waited_for(own);
  const Link brief{Role::request, last.kind, site.evidence, last.wait_on, site.stack};
  return find_or_add({&brief, 1});
}

ChainId ChainTable::find_or_add(Chain chain) {
  const auto known = ids_.find(chain);
  return known != ids_.end() ? known->second : add(chain);
}

ChainId ChainTable::add(Chain chain) {
  const Chain head = first_leg(chain);
  const Split split = head.size() == chain.size()
                          ? Split{id_at<ChainId>(chains_.size())}
                          : Split{find_or_add(head), find_or_add(chain.subspan(head.size()))};
  const auto id = id_at<ChainId>(chains_.size());
  splits_.push_back(split);
  ids_.emplace(chains_.emplace_back(chain.begin(), chain.end()), id);
  return id;
}

std::size_t ChainTable::Hash::operator()(Chain chain) const {
  std::uint64_t hash = 0;
  for (const Link& link : chain) {
    const auto [first, second, third, fourth] = std::bit_cast<std::array<std::uint64_t, 4>>(link);
    hash = std::rotl(hash * 0x9e3779b97f4a7c15, 29) ^ first ^ std::rotl(second, 16) ^ std::rotl(third, 47) ^
           std::rotl(fourth, 22);
  }
  return hash;
}

bool ChainTable::Equal::operator()(Chain left, Chain right) const {
  return std::ranges::equal(left, right);
}

}  // namespace longpole
