// Chooses, on a path of calls, the one that someone would change: the deepest of the user's functions that is
// not a shared helper. A helper that is slow for all of its callers alike is the answer itself.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "analysis/blame/blame.h"
#include "analysis/blame/call_contexts.h"
#include "analysis/blame/call_path.h"
#include "analysis/blame/time_profile.h"

namespace longpole {

class Blamer {
 public:
  struct Choice {
    std::size_t index = 0;         // Into the path's frames.
    bool is_slow_for_all = false;  // Its other callers are slow in it too.
  };

  // With empty `contexts`, only the stacks say what is a helper.
  explicit Blamer(const StackTable& stacks) : Blamer(stacks, CallContexts(stacks)) {}
  Blamer(const StackTable& stacks, CallContexts contexts);

  // `use` is what a slow request spends under the last of `frames`.
  [[nodiscard]] Choice choose(std::span<const StackId> frames, ChainUse use, WaitOn wait_on) const;

  // The index of the frame that had the lock or the connection throughout, if the chain shows one.
  [[nodiscard]] std::optional<std::size_t> find_taker(Chain chain, const CallPath& path) const;
  // How many of the path's frames can be to blame. Below the code that kept a pool's connection, none can.
  [[nodiscard]] std::size_t blamable_depth(Chain chain, const CallPath& path) const;

  // The frame to blame where one request has this use of the chain. None for a stop, or a wait for a CPU,
  // that no single job caused.
  [[nodiscard]] StackId frame_to_blame(Chain chain, ChainUse use = {}) const;
  // The same for each segment of a path.
  [[nodiscard]] std::vector<StackId> frames_to_blame(const Path& path) const;

  // The same for each service that the path runs through, by how many calls away that is. A segment that does
  // not reach a service has no frame there. Empty for a path that stays in one service.
  [[nodiscard]] std::vector<std::vector<StackId>> frames_by_leg(const Path& path) const;

  // Whether the path is known to be no part of any request.
  [[nodiscard]] bool is_background(const CallPath& path) const;
  // Whether CPU time on this path is one job's, and not the sum of many requests' brief everyday work.
  [[nodiscard]] bool is_one_job(const CallPath& path) const;
  [[nodiscard]] bool is_helper(StackId frame) const { return helpers_.contains(stacks_.function(frame)); }
  [[nodiscard]] const CallContexts& contexts() const { return contexts_; }
  [[nodiscard]] const StackTable& stacks() const { return stacks_; }

 private:
  [[nodiscard]] std::size_t skip_backoff(std::span<const StackId> frames, double time) const;

  const StackTable& stacks_;
  CallContexts contexts_;
  FunctionSet helpers_;  // The user's functions that several others call, or that are named as plumbing.

  // An export asks about every request, and most are alike.
  mutable Warnings unheeded_;
  mutable ChainTable chains_;

  mutable boost::unordered_flat_map<std::uint64_t, StackId> blamed_;
};

// The frame to show for frames[index]. A closure of its own further down has the more exact line.
StackId frame_for(std::span<const StackId> frames, std::size_t index, const StackTable& stacks);

}  // namespace longpole
