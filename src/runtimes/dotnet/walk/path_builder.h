// Collects a request's segments from its end backward, and lays the collector's pauses over them.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "runtimes/dotnet/walk/history.h"

namespace longpole::dotnet {

class PathBuilder {
 public:
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

  // The waits that some time lies inside.
  struct Nesting {
    std::uint32_t link = kNone;   // The innermost that is worth a link of the chain.
    std::uint32_t scope = kNone;  // The innermost of all.
  };

  struct Stretch {
    Nanos start = 0;
    Nanos end = 0;
    Link link;  // Without a stack, it only says what the innermost wait was for.
    std::optional<Link> culprit;
    ThreadId thread{};
    bool is_ready = false;  // It could have gone on, so any pause meanwhile held it up.
    bool is_timed = false;  // It would have lasted as long without any pause.
  };

  explicit PathBuilder(History& history) : history_(history) {}

  void begin(Nanos end);
  // The request can gain at most `slack` from whatever happened during this wait.
  Nesting enter(Nesting outer, const Link& wait, std::uint64_t activity, Nanos start, Nanos end, Nanos slack);
  void add(Nesting nesting, Stretch stretch);
  // Some other part of the request ended at this time, so the waits around it cannot end earlier.
  void note_runner_up(Nanos time);
  const Path& finish();

  // For each of the path's links that is a wait: the activity that waited.
  [[nodiscard]] const std::vector<std::optional<std::uint64_t>>& activities() const { return activities_; }
  [[nodiscard]] std::size_t size() const { return path_.segments.size() + scopes_.size(); }

 private:
  struct Wait {
    Link link;
    std::uint64_t activity = 0;
    std::uint32_t parent = kNone;
    std::uint32_t chain_length = 1;
  };
  struct Scope {
    Nanos start = 0;
    Nanos end = 0;
    Nanos slack = kForever;
    std::uint32_t parent = kNone;
    bool has_inner_wait = false;
  };

  std::uint32_t link_for(std::uint32_t parent, const Link& link, std::uint64_t activity);
  void append(Nesting nesting, Nanos start, Nanos end, const Stretch& stretch);

  History& history_;
  Path path_;  // Until finish(), a segment's slack is its scope.
  std::vector<std::optional<std::uint64_t>> activities_;
  std::vector<Wait> waits_;
  std::vector<Scope> scopes_;
  GcPauses::List::const_iterator after_pauses_;  // Those before it are still to come.
};

}  // namespace longpole::dotnet
