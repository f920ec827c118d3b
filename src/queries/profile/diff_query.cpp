#include "queries/profile/diff_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "analysis/compare/latency_comparison.h"
#include "analysis/compare/profile_comparison.h"
#include "analysis/latency/tail.h"
#include "base/text.h"
#include "model/profile_type.h"
#include "queries/latency/request_replay.h"

namespace longpole {
namespace {

constexpr std::size_t kNamesQuoted = 3;

std::string some_of(const std::vector<std::string>& names) {
  std::vector<std::string> words;
  for (const std::string& name : std::span(names).first(std::min(names.size(), kNamesQuoted)))
    words.push_back(shell_word(name));
  return fmt::format("{}{}", fmt::join(words, ", "), names.size() > kNamesQuoted ? " and more" : "");
}

// One reading of a side gives all that the comparison needs.
struct ReadRun {
  ReadRun(const Recordings& recordings, const LatencyQuery& query, std::shared_ptr<ChainTable> chains,
          StackTable& stacks, Warnings& warnings)
      : collector(std::move(chains)),
        answer(rank_requests(requests_in(recordings, warnings)(query, stacks, timings), query, collector,
                             about_ranking)) {}

  [[nodiscard]] const FoundRequests& found() const { return answer.value().found; }
  [[nodiscard]] LatencyComparison::Run run() const {
    return {found().catalog, answer.value().report, collector, timings};
  }

  LatencyCollector collector;
  RunTimings timings{collector};
  Warnings about_ranking;  // A comparison shows neither side's own causes.
  AnswerOr<LatencyAnswer> answer;
};

LatencyChanges compare_requests(const ReadRun& before, const ReadRun& after, std::optional<double> limit,
                                Warnings& warnings) {
  LatencyChanges changes =
      LatencyComparison(before.run(), after.run(), warnings)
          .compare(limit, before.found().tracing.can_explain && after.found().tracing.can_explain);
  if (!changes.endpoints.empty() || changes.backlog) return changes;
  throw Error(
      fmt::format("the two have no endpoint in common: {} has {}, and {} has {}", before.found().name,
                  some_of(changes.removed), after.found().name, some_of(changes.added)),
      "Give two recordings of one service under the same kind of traffic. If only one has trace tasks, "
      "add --requests http.");
}

// Waiting time is mostly idleness, so it grows with the recording's length and not with traffic.
bool grows_with_requests(const Profile& profile) {
  return profile.type == name_of(ProfileType::cpu) || profile.unit != kNanoseconds;
}

struct ProfiledSide : ComparedProfile {
  bool is_guessed = false;
};

ProfiledSide profile_to_compare(const Recordings& recordings, const DiffQuery& query, StackTable& stacks,
                                Warnings& warnings) {
  ProfileAnswer answer = make_profile(recordings, query.profile, stacks, warnings);
  apply_filter(query.filter, stacks, answer.profile);
  if (!answer.requests && recordings.is_trace() && grows_with_requests(answer.profile)) {
    const AnswerOr<RequestReplay> replay = RequestReplay::of(recordings, query.profile.requests, stacks);
    if (replay && replay.value().request_count() >= kEnoughRequests)
      answer.requests = replay.value().request_count();
  }
  return {{std::move(answer.profile), answer.requests}, answer.is_guessed};
}

ProfileChanges compare_by_profile(const Recordings& before, const Recordings& after, DiffQuery query,
                                  StackTable& stacks, Warnings& warnings) {
  query.profile.may_be_empty = true;
  Warnings of_earlier;
  Warnings of_later;
  const ProfiledSide earlier = profile_to_compare(before, query, stacks, of_earlier);
  const bool is_chosen = !std::exchange(query.profile.type, earlier.profile.type).empty();
  ProfiledSide later;
  try {
    later = profile_to_compare(after, query, stacks, of_later);
  } catch (const NoSuchType& missing) {
    if (is_chosen) throw;
    throw Error(fmt::format("cannot compare unlike profiles: {} is of {}, but {} has only {}", before.name(),
                            shell_word(earlier.profile.type), after.name(), some_of(missing.present)),
                "Give two profiles of the same kind, such as two of CPU or two of the heap.");
  }
  // A sampled profile and a guessed one would attribute the same work to different functions.
  if (const bool is_first_guessed = earlier.is_guessed; is_first_guessed != later.is_guessed) {
    throw Error(
        fmt::format("cannot compare unlike profiles: {} has CPU samples, but {} has few or none",
                    (is_first_guessed ? after : before).name(), (is_first_guessed ? before : after).name()),
        "Take both with: longpole latency TARGET --save FILE. Or leave out --type, to compare endpoints.");
  }
  warnings.add_all(of_earlier);
  warnings.add_all(of_later);
  if (earlier.profile.unit != later.profile.unit) {
    throw Error(fmt::format("cannot compare unlike profiles: {} counts {}, but {} counts {}", before.name(),
                            shell_word(earlier.profile.unit), after.name(), shell_word(later.profile.unit)),
                "Give two profiles from the same profiler.");
  }
  if ((earlier.profile.duration > 0) != (later.profile.duration > 0)) {
    const bool is_first_timed = earlier.profile.duration > 0;
    throw Error(fmt::format("cannot compare unlike profiles: {} covers {}, but {} gives no length of time",
                            (is_first_timed ? before : after).name(),
                            format_duration(std::max(earlier.profile.duration, later.profile.duration)),
                            (is_first_timed ? after : before).name()),
                "Take both in the same way, with --duration or both without.");
  }
  // Two empty point-in-time profiles are a valid answer, such as no leaked goroutines on either side.
  const bool needs_rows =
      earlier.profile.measure != Measure::level || query.filter.focus || query.filter.ignore;
  if (needs_rows && earlier.profile.rows.empty() && later.profile.rows.empty())
    throw Error(
        "both " + shell_word(earlier.profile.type) + " profiles are empty, so there is nothing to compare",
        "Record for longer, or leave out --focus and --ignore.");
  return compare_profiles(earlier, later, query.limit, stacks, warnings);
}

}  // namespace

Changes compare_sources(const Recordings& before, const Recordings& after, const DiffQuery& query,
                        StackTable& stacks, Warnings& warnings) {
  if (!before.is_like(after)) {
    throw Error(fmt::format("cannot compare unlike things: {} is {}, but {} is {}", before.name(),
                            before.description(), after.name(), after.description()),
                "Give two recordings of the same kind. To compare a trace with a profile, export it first: "
                "longpole export TRACE --format pprof --type cpu -o cpu.pprof");
  }
  Changes changes{before.name(), after.name(), &before.traits(), query.limit};
  if (before.is_trace() && !query.wants_profiles()) {
    Warnings of_reading;
    const auto chains = std::make_shared<ChainTable>(stacks, of_reading);
    const ReadRun earlier(before, query.profile.requests, chains, stacks, of_reading);
    const ReadRun later(after, query.profile.requests, chains, stacks, of_reading);
    if (earlier.answer && later.answer) {
      warnings.add_all(of_reading);
      changes.latency = compare_requests(earlier, later, query.limit, warnings);
      return changes;
    }
    if (earlier.answer || later.answer || query.profile.requests.endpoint)
      (earlier.answer ? later : earlier).answer.why_not().raise();
  }
  changes.profile = compare_by_profile(before, after, query, stacks, warnings);
  return changes;
}

}  // namespace longpole
