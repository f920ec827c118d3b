#include "queries/profile/profile_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <utility>

#include "analysis/profile/activity_profiler.h"
#include "analysis/profile/allocation_profiler.h"
#include "analysis/profile/path_profiler.h"
#include "analysis/profile/profile_pool.h"
#include "base/text.h"
#include "queries/latency/request_replay.h"
#include "queries/memory/memory_query.h"
#include "recording/profiles/pprof_input.h"
#include "recording/profiles/pprof_rows.h"
#include "recording/profiles/profile_stacks.h"
#include "recording/profiles/sample_types.h"

namespace longpole {
namespace {

// Maps the name of a Go /debug/pprof page to its main sample type.
std::string_view sample_type_for(std::string_view type) {
  if (type == "heap") return "inuse_space";
  if (type == "allocs") return "alloc_space";
  if (type == "mutex" || type == "block") return "delay";
  return type == "goroutines" ? "goroutine" : type.substr(0, type.find('/'));
}

// The default type comes first.
std::vector<ProfileType> types_in(const Recordings& recordings, bool of_endpoint) {
  using enum ProfileType;
  if (of_endpoint) return {cpu, wall, sync, net, syscall, sched, critical_path};
  const std::span<const ProfileType> of_trace = recordings.traits().profile_types;
  if (recordings.is_trace()) return {of_trace.begin(), of_trace.end()};
  return {alloc_space, gc_triggers};
}

std::string type_advice(const std::vector<std::string>& types) {
  std::vector<std::string> words;
  words.reserve(types.size());
  for (const std::string& type : types) words.push_back(shell_word(type));
  return fmt::format("Give --type one of: {}", fmt::join(words, ", "));
}

NoAnswer nothing_of(ProfileType type, const Recordings& recordings, const LatencyQuery& requests) {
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
  return recordings.runtime()->explain_no_activity(name, type);
}

ProcessSigns signs_of_process(const pprof::Profile& profile, std::span<const StackId> sample_stacks,
                              const RuntimeTraits& runtime, const std::string& file) {
  ProcessSigns signs{profile.program, std::filesystem::path(file).parent_path()};
  for (const std::string_view name : {"alloc_space", "contentions"}) {
    const std::optional<std::size_t> type = profile.find_sample_type(name);
    if (!type || measure_of(profile, *type, runtime) != Measure::since_start) continue;
    for (const Profile::Row& row : profile_of_type(profile, *type, sample_stacks, runtime).rows)
      signs.counters[row.stack] = row.value;
    signs.are_counters_random = name == "alloc_space" && !signs.counters.empty();
  }
  return signs;
}

// Picks a sample type to show instead of an empty default. Some profilers list all their types,
// enabled or not, and leave an empty one as the default. A Go heap with nothing in use is a real
// answer, so it gets no substitute.
std::string type_in_place_of(std::size_t empty, const pprof::Profile& profile) {
  if (profile.type_name(empty).starts_with("inuse_") && profile.find_sample_type("alloc_space")) return {};
  std::string count;
  for (std::size_t type = 0; type < profile.sample_types.size(); ++type) {
    const auto has_value = [type](const auto& sample) { return sample.values[type] != 0; };
    if (std::ranges::none_of(profile.samples, has_value)) continue;
    if (unit_of_type(profile, type).base != kCount) return profile.type_name(type);
    if (count.empty()) count = profile.type_name(type);
  }
  return count;
}

std::string advice_if_empty(const Profile& profile) {
  if (profile.type == "delay" || profile.type == "contentions") {
    return "Go fills these only after runtime.SetMutexProfileFraction or SetBlockProfileRate. "
           "--type sync needs neither: it reads the service's trace.";
  }
  if (profile.measure == Measure::change) return "Nothing changed in that time. Take a longer one.";
  if (profile.measure == Measure::level) return "There was none when the profile was taken.";
  return "Profile the service for longer, while it has work.";
}

ProfileAnswer read_profiles(const Recordings& recordings, const ProfileQuery& query, StackTable& stacks,
                            Warnings& warnings) {
  std::string wanted = query.type;
  std::string substitute;
  ProfileAnswer answer;
  ProfilePool pool;
  Warnings of_reading;
  recordings.for_each(of_reading, [&](InputFile& input) {
    const pprof::Profile read = read_pprof(input);
    std::vector<std::string> types;
    types.reserve(read.sample_types.size());
    for (const auto& each : read.sample_types) types.push_back(read.strings[each.type]);
    std::optional<std::size_t> index = wanted.empty() ? read.default_sample_type : find_type(read, wanted);
    if (!index) index = find_type(read, sample_type_for(wanted));
    if (!index) throw NoSuchType(input.name(), wanted, types);

    const ProfiledRuntime runtime = runtime_of(read);
    const std::vector<StackId> sample_stacks = intern_profile_stacks(read, runtime.guess_owner, stacks);
    Profile profile = profile_of_type(read, *index, sample_stacks, runtime.traits);
    if (profile.rows.empty() && substitute.empty()) substitute = type_in_place_of(*index, read);
    pool.add(input.name(), std::move(profile),
             recordings.all().size() == 1
                 ? ProcessSigns{}
                 : signs_of_process(read, sample_stacks, runtime.traits, input.file()));
    wanted = types[*index];
    answer.types = std::move(types);
  });
  answer.profile = pool.sum(of_reading);
  if (answer.profile.rows.empty() && query.type.empty() && !substitute.empty())
    return read_profiles(recordings, {.type = substitute, .may_be_empty = query.may_be_empty}, stacks,
                         warnings);

  warnings.add_all(of_reading);
  if (stacks.full()) warnings.add(Warning::too_many_stacks);
  answer.if_empty = advice_if_empty(answer.profile);
  if (!answer.profile.rows.empty() || query.may_be_empty) return answer;
  throw Error(fmt::format("{} has no samples of {}", recordings.name(), shell_word(answer.profile.type)),
              answer.if_empty);
}

void add_activity(const Recordings& recordings, ProfileType type, StackTable& stacks, Warnings& warnings,
                  ProfileAnswer& answer) {
  ProfileBuilder rows;
  Coverage coverage(answer.profile, warnings);
  recordings.for_each(warnings, [&](InputFile& input) {
    ActivityProfiler profiler(type);
    const Reading reading =
        input.runtime_of_trace().read(input, {.activity = {{profiler, stacks, warnings}}});
    coverage.add(reading.extent.start, reading.activity_time);
    if (!profiler.is_sampled()) {
      answer.is_guessed = true;
      warnings.add(Warning::cpu_time_guessed);
    }
    for (const Profile::Row& row : profiler.rows()) rows.add(row);
  });
  answer.profile.rows = rows.rows();
}

void add_memory(const Recordings& recordings, ProfileType type, StackTable& stacks, Warnings& warnings,
                Profile& profile) {
  AllocationProfiler profiler(type);
  Coverage coverage(profile, warnings);
  const MemoryQuery query{type == ProfileType::alloc_space ? Allocations::on : Allocations::off};
  recordings.for_each(warnings, [&](InputFile& input) {
    read_memory_events(input, query, stacks, profiler);
    coverage.add(profiler.start(), profiler.covered());
  });
  if (profiler.events_lost() > 0)
    warnings.add(Warning::events_lost, counted(profiler.events_lost(), "event"));
  profile.rows = profiler.rows();
  if (type == ProfileType::gc_triggers && !profile.rows.empty()) warnings.add(Warning::trigger_stacks_only);
}

void add_paths(const Recordings& recordings, ProfileType type, const LatencyQuery& query, StackTable& stacks,
               Warnings& warnings, ProfileAnswer& answer) {
  const RequestReplay replay = RequestReplay::of(recordings, query, stacks).value();
  replay.check_paths();
  PathProfiler profiler(type, stacks, warnings);
  PathSampler sampler(warnings);
  std::optional<std::uint32_t> sampled_recording;
  // A sample that many paths share counts once, so it cannot be scaled up with one of them.
  const bool needs_all = type == ProfileType::cpu;
  std::uint64_t walked = 0;
  const auto add = [&](const RequestDetail& detail, std::uint64_t weight) {
    if (weight == 0) return;
    ++walked;
    profiler.add(detail.path, weight);
    if (type != ProfileType::cpu) return;
    const RequestId id = detail.request.id;
    if (std::exchange(sampled_recording, id.recording) != id.recording) {
      sampler.forget_samples();
      const auto pooled = replay.found().pooled_files.find(id.recording);
      InputFile again(
          {pooled == replay.found().pooled_files.end() ? recordings.all().front().path() : pooled->second});
      again.runtime_of_trace().read(again, {.activity = {{sampler, stacks, again.warnings()}}});
    }
    sampler.add(detail.path);
  };
  replay.for_each(needs_all ? PathPlan() : replay.plan_in_proportion(), false, warnings, add);
  if (walked < replay.request_count()) {
    warnings.extend(Warning::paths_sampled,
                    fmt::format("the profile is scaled up from {} of {}", with_commas(walked),
                                counted(replay.request_count(), "request")));
  }
  answer.profile.rows = sampler.saw_samples() ? sampler.rows() : profiler.rows();
  if (type == ProfileType::cpu && !sampler.saw_samples()) {
    answer.is_guessed = true;
    warnings.add(Warning::cpu_time_guessed);
    answer.profile.rows = uncounted(std::move(answer.profile.rows));
  }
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
    add_activity(recordings, type, stacks, warnings, answer);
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
                            recordings.name(), recordings.description()),
                "Give a trace or the running service, or choose by function with --focus.");
  }
  if (recordings.format() == Format::pprof) return read_profiles(recordings, query, stacks, warnings);

  std::vector<ProfileType> candidates = types_in(recordings, of_endpoint);
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const ProfileType type : candidates) names.emplace_back(name_of(type));
  const ProfileType usual = candidates.front();
  std::erase_if(candidates, [&](ProfileType type) {
    // With no type given, the memory types are fallbacks, so that a memory recording also gives a profile.
    if (query.type.empty()) return type != usual && unit_of(type) == kNanoseconds;
    return name_of(type) != sample_type_for(query.type);
  });
  if (candidates.empty()) throw NoSuchType(recordings.name(), query.type, names);

  Warnings of_last_try;
  for (const ProfileType type : candidates) {
    of_last_try = {};
    ProfileAnswer answer = derive(recordings, type, query.requests, stacks, of_last_try);
    const bool would_show = !counts_in(type, Kind::running) && unit_of(type) == kNanoseconds;
    if (answer.profile.rows.empty() && !(query.may_be_empty && would_show)) continue;
    answer.if_empty = nothing_of(type, recordings, query.requests).next_step;
    warnings.add_all(of_last_try);
    answer.types = std::move(names);
    return answer;
  }
  warnings.add_all(of_last_try);
  nothing_of(candidates.front(), recordings, query.requests).raise();
}

}  // namespace longpole
