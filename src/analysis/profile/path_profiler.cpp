#include "analysis/profile/path_profiler.h"

#include <algorithm>
#include <utility>

namespace longpole {
namespace {

// A longer chain, such as a queue for a lock, keeps only its last links, since its middle adds nothing.
constexpr std::size_t kMaxInnerLinks = 4;

StackId append(StackId outer, StackId inner, StackTable& stacks) {
  if (outer == StackId::none) return inner;
  for (const StackId prefix : stacks.outermost_first(inner)) {
    Frame frame = stacks.frame(prefix);
    frame.caller = outer;
    outer = stacks.intern(frame);
  }
  return outer;
}

}  // namespace

StackId joined_stack(Chain chain, StackTable& stacks) {
  StackId joined = StackId::none;
  for (std::size_t depth = 0; !leg_at(chain, depth).empty(); ++depth) {
    const Chain leg = leg_at(chain, depth);
    if (depth > 0) {
      const std::string service = "(in " + stacks.service(leg.front().service).label + ")";
      joined = stacks.intern({joined, stacks.intern_function(service, "", Owner::runtime)});
    }
    joined = append(joined, leg.front().stack, stacks);
    for (const Link& link : leg.last(std::min(leg.size() - 1, kMaxInnerLinks))) {
      if (link.role == Role::waited_for) joined = append(joined, link.stack, stacks);
    }
  }
  const std::string_view name = traits_of(kind_of(chain)).chance_frame;
  if (name.empty()) return joined;
  return stacks.intern({joined, stacks.intern_function(name, "", Owner::runtime)});
}

void PathProfiler::add(const Path& path, std::uint64_t weight) {
  for (const Segment& segment : path.segments) {
    Chain chain = path.chain(segment);
    // A path follows a lock wait to the holder, but a sync profile measures the wait itself.
    if (type_ == ProfileType::sync) chain = chain.first(1);
    if (!counts_in(type_, kind_of(chain))) continue;
    const std::size_t index = index_of(chains_.intern(chain));
    if (index >= by_chain_.size()) by_chain_.resize(index + 1);
    Profile::Row& row = by_chain_[index];
    const auto times = static_cast<Nanos>(weight);
    const Nanos time = std::min(segment.duration(), kForever / times) * times;
    row.value = bounded_sum(row.value, time);
    row.variance += static_cast<double>(time) * static_cast<double>(time);
    ++row.count;
  }
}

std::vector<Profile::Row> PathProfiler::rows() {
  const bool has_kinds = type_ == ProfileType::wall || type_ == ProfileType::critical_path;
  ProfileBuilder rows;
  for (std::size_t index = 0; index < by_chain_.size(); ++index) {
    const Chain chain = chains_[id_at<ChainId>(index)];
    Profile::Row row = by_chain_[index];
    row.stack = type_ == ProfileType::cpu ? chain.back().stack : joined_stack(chain, stacks_);
    if (has_kinds) row.kind = kind_of(chain);
    rows.add(row);
  }
  return rows.rows();
}

void PathSampler::on_sample(const CpuSample& sample) {
  saw_samples_ = true;
  if (++held_ <= kMaxSamples) by_actor_[sample.actor].push_back(sample);
  if (held_ == kMaxSamples + 1) warnings_.add(Warning::samples_dropped);
}

void PathSampler::forget_samples() {
  by_actor_.clear();
  held_ = 0;
}

void PathSampler::add(const Path& path) {
  for (const Segment& segment : path.segments) {
    const Kind kind = kind_of(path.chain(segment));
    const auto actor = by_actor_.find(segment.actor);
    if (actor == by_actor_.end() || (!is_on_cpu(kind) && kind != Kind::syscall)) continue;
    std::vector<CpuSample>& samples = actor->second;
    auto sample = std::ranges::lower_bound(samples, segment.start, {}, &CpuSample::time);
    for (; sample != samples.end() && sample->time < segment.end; ++sample) {
      // A lock holder is on the path of every waiter, but it ran only once, so each sample counts once.
      if (sample->weight > 0) kept_.add(sample->stack, std::exchange(sample->weight, 0));
    }
  }
}

}  // namespace longpole
