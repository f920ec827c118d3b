#include "queries/downstream/call_following.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <future>
#include <utility>

#include "analysis/downstream/path_splicer.h"

namespace longpole {
namespace {

// What fits beside a recorder's rings.
constexpr TrafficSurvey::Limits kFrugalLimits{.requests = 200'000, .calls = 10'000, .segments = 100'000};

// These can leave calls unmatched, or a callee's code unnamed.
constexpr std::array kLosses{
    Warning::truncated,      Warning::damaged,        Warning::generation_gap, Warning::generation_too_large,
    Warning::fell_behind,    Warning::events_lost,    Warning::events_missing, Warning::unnamed_frames,
    Warning::target_gone,    Warning::capture_full,   Warning::file_skipped,   Warning::history_dropped,
    Warning::server_unknown, Warning::stacks_stay_on, Warning::session_refused};

struct Surveyed {
  SurveyedService service;
  Warnings warnings;
  std::string failure;  // Why the last recording that gave nothing did so.
  bool is_cut_short = false;
};

Surveyed survey_service(ServiceId id, const DownstreamRecordings& service, const FollowingOptions& options,
                        bool may_stop) {
  const RequestOptions& requests = options.requests;
  Surveyed done{{service.name,
                 std::make_unique<TrafficSurvey>(
                     id, options.app_prefixes, requests.is_frugal ? kFrugalLimits : TrafficSurvey::Limits{})},
                service.warnings};
  TrafficSurvey& survey = *done.service.survey;
  for (const Recording& recording : service.recordings) {
    try {
      StopFlag enough;
      // Two traces are read at a time, so reading ahead would only take memory.
      InputFile input({.path = recording.path(), .may_read_ahead = false}, {enough, done.warnings});
      if (recording.host) input.set_host(recording.host);
      survey.begin_recording(may_stop ? &enough : nullptr);
      const Reading reading = input.runtime_of_trace().read(
          input, {.requests = {{survey, survey.stacks(), done.warnings}}, .request_options = requests});
      if (reading.no_requests) throw Error("it holds no request", "");
      survey.end_recording(reading.catalog, reading.tracing);
      done.is_cut_short |= input.ended_by(Warning::interrupted);
      done.service.host.add(reading.catalog.host);
      done.service.pool = std::max(done.service.pool, reading.catalog.pool);
    } catch (const Error& error) {
      done.failure = error.what();
    }
  }
  return done;
}

// Each reading takes much memory, and more than one core.
std::vector<Surveyed> survey_all(std::span<const DownstreamRecordings> services,
                                 const FollowingOptions& options, bool may_stop) {
  std::vector<Surveyed> all(services.size());
  FollowingOptions of_callees{.app_prefixes = options.app_prefixes};
  of_callees.requests.is_frugal = options.requests.is_frugal;
  of_callees.requests.ignores_host = options.requests.ignores_host;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = 0; (index = next++) < services.size();)
      all[index] = survey_service(id_at<ServiceId>(index), services[index], index == 0 ? options : of_callees,
                                  may_stop && index == 0);
  };
  std::future<void> helper =
      std::async(options.requests.is_frugal ? std::launch::deferred : std::launch::async, work);
  work();
  helper.get();
  return all;
}

bool is_copy(const TrafficSurvey& one, const TrafficSurvey& other) {
  return std::ranges::equal(one.logs(), other.logs(), [](const TrafficLog& left, const TrafficLog& right) {
    return left.origin == right.origin && !left.requests.empty() && !right.requests.empty() &&
           left.requests.front().start == right.requests.front().start &&
           left.requests.front().end == right.requests.front().end;
  });
}

void warn_of_losses(const Surveyed& surveyed, Warnings& warnings) {
  std::vector<std::string_view> codes;
  for (const Warning loss : kLosses) {
    if (surveyed.warnings.has(loss)) codes.push_back(declaration_of(loss).code);
  }
  if (!codes.empty())
    warnings.extend(Warning::downstream_incomplete,
                    fmt::format("{}: {}", surveyed.service.name.source, fmt::join(codes, ", ")));
}

std::shared_ptr<const ServiceGraph> graph_of(std::vector<Surveyed> all, const FollowingOptions& options,
                                             Warnings& warnings) {
  std::vector<SurveyedService> services;
  std::vector<ServiceId> usable;
  for (Surveyed& surveyed : all) {
    SurveyedService& service = surveyed.service;
    const auto id = id_at<ServiceId>(services.size());
    if (id == ServiceId::own) {
      if (service.survey->logs().empty()) return nullptr;
    } else if (service.survey->logs().empty() && !surveyed.failure.empty()) {
      warnings.extend(Warning::downstream_unreachable,
                      fmt::format("{}: {}", service.name.source, surveyed.failure));
    } else if (std::ranges::any_of(
                   services, [&](const auto& each) { return is_copy(*each.survey, *service.survey); })) {
      warnings.extend(Warning::downstream_repeated, service.name.source);
      service.survey = std::make_unique<TrafficSurvey>(id, options.app_prefixes, TrafficSurvey::Limits{});
    } else {
      warn_of_losses(surveyed, warnings);
      usable.push_back(id);
    }
    services.push_back(std::move(service));
  }

  auto graph = std::make_shared<const ServiceGraph>(std::move(services));
  for (const ServiceId id : usable) {
    if (graph->is_called(id)) continue;
    warnings.extend(
        graph->covers_other_seconds(id) ? Warning::downstream_other_seconds : Warning::downstream_not_called,
        graph->services()[index_of(id)].name.source);
  }
  return graph;
}

}  // namespace

std::shared_ptr<const ServiceGraph> match_calls(const Recordings& own,
                                                std::span<const DownstreamRecordings> downstream,
                                                const FollowingOptions& options, Warnings& warnings) {
  if (downstream.empty()) return nullptr;
  if (!own.is_trace())
    throw UsageError(
        fmt::format("--downstream follows requests, and {} is {}", own.name(), own.description()),
        "Give a trace or a running service, or leave it out.");
  std::vector<DownstreamRecordings> all{
      {{own.name(), std::filesystem::path(own.name()).filename(), &own.traits()}, own.all()}};
  all.insert(all.end(), downstream.begin(), downstream.end());

  // The start of a very busy caller's trace is enough to learn how its calls go, unless some callee is not
  // met in it.
  std::vector<Surveyed> surveyed = survey_all(all, options, true);
  const bool is_cut_short = surveyed.front().is_cut_short;
  Warnings of_start;
  std::shared_ptr<const ServiceGraph> graph = graph_of(std::move(surveyed), options, of_start);
  if (is_cut_short &&
      (of_start.has(Warning::downstream_not_called) || of_start.has(Warning::downstream_other_seconds))) {
    graph.reset();
    return graph_of(survey_all(all, options, false), options, warnings);
  }
  warnings.extend_all(of_start);
  return graph;
}

RequestSource following_calls(RequestSource source, std::shared_ptr<const ServiceGraph> graph) {
  if (!graph) return source;
  return
      [source = std::move(source), graph = std::move(graph)](
          const RequestOptions& options, StackTable& stacks, RequestSink& sink) -> AnswerOr<FoundRequests> {
        PathSplicer splicer(*graph, stacks, sink);
        AnswerOr<FoundRequests> requests = source(options, stacks, splicer);
        if (!requests) return requests;
        FoundRequests found = std::move(requests).value();
        found.downstream = graph->report();
        return found;
      };
}

}  // namespace longpole
