#include "analysis/blame/chain_table.h"

#include <algorithm>
#include <bit>

#include "analysis/blame/blame.h"
#include "base/hash.h"

namespace longpole {

ChainId ChainTable::intern(Chain chain) {
  if (const auto known = ids_.find(chain); known != ids_.end()) return known->second;
  if (chains_.size() < kMaxChains) return add(chain);

  if (chain.size() > 1) warnings_.add(Warning::too_many_chains);
  const Link& site = site_of(chain, stacks_);
  const Link& last = last_waited_for(chain);
  const Link brief{Role::request, last.kind, site.evidence, last.wait_on, site.stack};
  const auto known = ids_.find(Chain(&brief, 1));
  return known != ids_.end() ? known->second : add(Chain(&brief, 1));
}

ChainId ChainTable::add(Chain chain) {
  const auto id = id_at<ChainId>(chains_.size());
  ids_.emplace(chains_.emplace_back(chain.begin(), chain.end()), id);
  return id;
}

std::size_t ChainTable::Hash::operator()(Chain chain) const {
  std::uint64_t hash = 0;
  for (const Link& link : chain) {
    const auto rest = static_cast<std::uint32_t>(
        (index_of(link.before) + index_of(link.detail) + index_of(link.release)) << 8 | index_of(link.kind));
    hash = std::rotl(hash * 0x9e3779b97f4a7c15, 29) ^ pack(static_cast<std::uint32_t>(link.stack), rest);
  }
  return hash;
}

bool ChainTable::Equal::operator()(Chain left, Chain right) const {
  return std::ranges::equal(left, right);
}

}  // namespace longpole
