#include "capture/profile_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/activity_profiler.h"
#include "analysis/allocation_profiler.h"
#include "analysis/path_profiler.h"
#include "base/text.h"
#include "capture/activity_capture.h"
#include "capture/memory_capture.h"
#include "capture/pprof_capture.h"
#include "capture/request_replay.h"
#include "runtimes/go/pprof_rows.h"

namespace longpole {
namespace {

// Pages of a Go service, by the sample type that they are known for.
std::string_view sample_type_for(std::string_view type) {
  if (type == "heap") return "inuse_space";
  if (type == "allocs") return "alloc_space";
  if (type == "mutex" || type == "block") return "delay";
  return type == "goroutines" ? "goroutine" : type.substr(0, type.find('/'));
}

// The usual one comes first.
std::vector<ProfileType> types_in(RecordingKind kind, bool of_endpoint) {
  using enum ProfileType;
  if (of_endpoint) return {cpu, wall, sync, net, syscall, sched, critical_path};
  if (kind == RecordingKind::go_trace)
    return {cpu, wall, sync, net, syscall, sched, critical_path, gc_triggers};
  if (kind == RecordingKind::nettrace) return {cpu, wall, critical_path, alloc_space, gc_triggers};
  return {alloc_space, gc_triggers};
}

std::string type_advice(const std::vector<std::string>& types) {
  std::vector<std::string> words;
  words.reserve(types.size());
  for (const std::string& type : types) words.push_back(shell_word(type));
  return fmt::format("Give --type one of: {}", fmt::join(words, ", "));
}

Error nothing_of(ProfileType type, const Recordings& recordings, const LatencyQuery& requests) {
  const std::string name = recordings.name();
  if (requests.endpoint) {
    return {fmt::format("{} has no {} time on the paths of {}", name, name_of(type),
                        shell_word(*requests.endpoint)),
            "Use --type wall to see where their time goes, or record for longer."};
  }
  if (type == ProfileType::gc_triggers) {
    return {fmt::format("{} has no collection events (GCBegin in Go, GCStart in .NET)", name),
            "Record for longer: longpole memory TARGET --duration 1m --save FILE"};
  }
  if (type == ProfileType::alloc_space) {
    return {fmt::format("{} has no allocation samples (AllocationTick or AllocationSampled events)", name),
            "Record them with: longpole profile PID --type alloc_space --save app.nettrace"};
  }
  if (recordings.kind() == RecordingKind::nettrace) {
    return {fmt::format("{} has no stack samples{} (Microsoft-DotNETCore-SampleProfiler events)", name,
                        type == ProfileType::cpu ? " of a running thread" : ""),
            "Record them with: longpole profile PID --save app.nettrace"};
  }
  return {fmt::format("{} has no goroutine events that give {} time", name, name_of(type)),
          "Use --type wall to see all that its goroutines did, or record for longer."};
}

// Adds up what pooled recordings cover.
class Coverage {
 public:
  Coverage(Profile& profile, Warnings& warnings) : profile_(profile), warnings_(warnings) {}

  void add(std::optional<WallTime> start, Nanos duration) {
    duration = std::max<Nanos>(duration, 0);
    profile_.duration = bounded_sum(profile_.duration, duration);
    if (!start) return;
    if (!profile_.start || start < profile_.start) profile_.start = start;
    const auto from = static_cast<Nanos>(*start);
    const Nanos until = bounded_sum(from, duration);
    const auto overlaps = [&](const auto& other) { return from < other.second && other.first < until; };
    if (std::ranges::any_of(covered_, overlaps)) warnings_.add(Warning::files_overlap);
    covered_.emplace_back(from, until);
  }

 private:
  Profile& profile_;
  Warnings& warnings_;
  std::vector<std::pair<Nanos, Nanos>> covered_;
};

ProfileAnswer read_profiles(const Recordings& recordings, const ProfileQuery& query, StackTable& stacks,
                            Warnings& warnings) {
  std::string_view wanted = query.type;
  ProfileAnswer answer;
  Profile& profile = answer.profile;
  ProfileBuilder rows;
  Coverage coverage(profile, warnings);
  recordings.for_each(warnings, [&](Input& input) {
    const pprof::Profile read = read_pprof(input);
    std::vector<std::string> types;
    types.reserve(read.sample_types.size());
    for (const auto& each : read.sample_types) types.push_back(read.strings[each.type]);
    std::optional<std::size_t> index =
        wanted.empty() ? read.default_sample_type : read.find_sample_type(wanted);
    if (!index) index = read.find_sample_type(sample_type_for(wanted));
    if (!index) throw NoSuchType(input.name(), wanted, types);

    profile.unit = read.strings[read.sample_types[*index].unit];
    wanted = profile.type = types[*index];
    answer.types = std::move(types);
    go::add_pprof_rows(read, *index, stacks, rows);
    coverage.add(read.time_ns > 0 ? std::optional(WallTime{read.time_ns}) : std::nullopt, read.duration_ns);
  });
  if (stacks.full()) warnings.add(Warning::too_many_stacks);
  profile.rows = rows.rows();
  answer.if_empty = profile.type == "delay" || profile.type == "contentions"
                        ? "Go fills these only after runtime.SetMutexProfileFraction or SetBlockProfileRate. "
                          "--type sync needs neither: it reads the service's trace."
                        : "Profile the service for longer, while it has work.";
  if (!profile.rows.empty() || query.may_be_empty) return answer;
  throw Error(fmt::format("{} has no samples of {}", recordings.name(), shell_word(profile.type)),
              answer.if_empty);
}

void add_activity(const Recordings& recordings, ProfileType type, StackTable& stacks, Warnings& warnings,
                  Profile& profile) {
  ProfileBuilder rows;
  Coverage coverage(profile, warnings);
  recordings.for_each(warnings, [&](Input& input) {
    ActivityProfiler profiler(type);
    const TraceExtent extent = read_activity(input, stacks, profiler);
    coverage.add(extent.start, extent.duration);
    for (const Profile::Row& row : profiler.rows(warnings)) rows.add(row);
  });
  profile.rows = rows.rows();
}

void add_memory(const Recordings& recordings, ProfileType type, StackTable& stacks, Warnings& warnings,
                Profile& profile) {
  AllocationProfiler profiler(type);
  Coverage coverage(profile, warnings);
  const MemoryQuery query{type == ProfileType::alloc_space ? Allocations::on : Allocations::off};
  recordings.for_each(warnings, [&](Input& input) {
    read_memory_events(input, query, stacks, {profiler});
    coverage.add(profiler.start(), profiler.covered());
  });
  if (profiler.events_lost() > 0)
    warnings.add(Warning::events_lost, counted(profiler.events_lost(), "event"));
  profile.rows = profiler.rows();
  if (type == ProfileType::gc_triggers && !profile.rows.empty()) warnings.add(Warning::trigger_stacks_only);
}

void add_paths(const Recordings& recordings, ProfileType type, const LatencyQuery& query, StackTable& stacks,
               Warnings& warnings, ProfileAnswer& answer) {
  const RequestReplay replay(recordings, query, stacks);
  replay.check_paths();
  PathProfiler profiler(type, stacks, warnings);
  PathSampler sampler(warnings);
  std::optional<std::uint32_t> sampled_recording;
  replay.for_each(false, warnings, [&](const RequestDetail& detail) {
    profiler.add(detail.path);
    if (type != ProfileType::cpu) return;
    const RequestId id = detail.request.id;
    if (std::exchange(sampled_recording, id.recording) != id.recording) {
      sampler.forget_samples();
      recordings.read_source_of(id, replay.found(),
                                [&](Input& input) { read_activity(input, stacks, sampler); });
    }
    sampler.add(detail.path);
  });
  if (type == ProfileType::cpu && !sampler.saw_samples()) warnings.add(Warning::cpu_time_guessed);
  answer.profile.rows = sampler.saw_samples() ? sampler.rows() : profiler.rows();
  answer.profile.duration = replay.found().extent.duration;
  answer.profile.start = replay.found().extent.start;
  answer.requests = replay.request_count();
}

ProfileAnswer derive(const Recordings& recordings, ProfileType type, const LatencyQuery& requests,
                     StackTable& stacks, Warnings& warnings) {
  ProfileAnswer answer{{std::string(name_of(type)), std::string(unit_of(type))}};
  if (requests.endpoint || type == ProfileType::critical_path) {
    add_paths(recordings, type, requests, stacks, warnings, answer);
  } else if (unit_of(type) == kNanoseconds) {
    add_activity(recordings, type, stacks, warnings, answer.profile);
  } else {
    add_memory(recordings, type, stacks, warnings, answer.profile);
  }
  return answer;
}

}  // namespace

NoSuchType::NoSuchType(const std::string& source, std::string_view type, std::vector<std::string> types)
    : Error(fmt::format("{} has no profile of the type {}", source, shell_word(type)), type_advice(types)),
      present(std::move(types)) {}

std::string_view ProfileQuery::live_type() const {
  return requests.endpoint ? name_of(ProfileType::critical_path) : type;
}

ProfileAnswer make_profile(const Recordings& recordings, const ProfileQuery& query, StackTable& stacks,
                           Warnings& warnings) {
  const bool of_endpoint = query.requests.endpoint.has_value();
  if (of_endpoint && !recordings.is_trace()) {
    throw Error(fmt::format("{} is {}, which has no requests for --endpoint to choose from",
                            recordings.name(), describe(recordings.kind())),
                "Give a trace or the running service, or choose by function with --focus.");
  }
  if (recordings.kind() == RecordingKind::pprof) return read_profiles(recordings, query, stacks, warnings);

  std::vector<ProfileType> candidates = types_in(recordings.kind(), of_endpoint);
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const ProfileType type : candidates) names.emplace_back(name_of(type));
  std::erase_if(candidates, [&](ProfileType type) {
    // Without a type, a recording of memory has its profile too.
    if (query.type.empty()) return type != ProfileType::cpu && unit_of(type) == kNanoseconds;
    return name_of(type) != sample_type_for(query.type);
  });
  if (candidates.empty()) throw NoSuchType(recordings.name(), query.type, names);

  Warnings of_last_try;
  for (const ProfileType type : candidates) {
    of_last_try = {};
    ProfileAnswer answer = derive(recordings, type, query.requests, stacks, of_last_try);
    const bool would_show = !counts_in(type, Kind::running) && unit_of(type) == kNanoseconds;
    if (answer.profile.rows.empty() && !(query.may_be_empty && would_show)) continue;
    answer.if_empty = nothing_of(type, recordings, query.requests).next_step();
    warnings.add_all(of_last_try);
    answer.types = std::move(names);
    return answer;
  }
  warnings.add_all(of_last_try);
  throw nothing_of(candidates.front(), recordings, query.requests);
}

}  // namespace longpole
