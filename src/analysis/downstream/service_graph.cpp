#include "analysis/downstream/service_graph.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "analysis/blame/blamer.h"

namespace longpole {
namespace {

// A callee is told as missing if this much of a function's waiting goes to it, and this much of the
// service's.
constexpr double kMissingShareOfASite = 0.25;
constexpr double kMissingShareOfAll = 0.02;
constexpr std::size_t kMissingTold = 5;

// Visits each call of the service's logs, with its match.
template <class Visit>
void for_each_call_of(ServiceId service, const CallMatcher& matcher, Visit visit) {
  for (std::size_t number = 0; number < matcher.log_count(); ++number) {
    const TrafficLog& log = matcher.log(number);
    if (log.service != service) continue;
    for (std::size_t call = 0; call < log.calls.size(); ++call)
      visit(log, log.calls[call], matcher.matches_of(number)[call]);
  }
}

double waiting_in(const TrafficLog& log, const SentCall& call) {
  return static_cast<double>(call.duration()) * log.thinning;
}

}  // namespace

ServiceGraph::ServiceGraph(std::vector<SurveyedService> services)
    : services_(std::move(services)), matcher_(all_logs()), is_called_(services_.size()) {
  for (std::vector callers{ServiceId::own}; !callers.empty();) {
    const ServiceId caller = callers.back();
    callers.pop_back();
    for_each_call_of(caller, matcher_,
                     [&](const TrafficLog& /*log*/, const SentCall& /*call*/, const CallMatch& match) {
                       if (!match.has_callee() || is_called(matcher_.log(match.log).service)) return;
                       is_called_[index_of(callers.emplace_back(matcher_.log(match.log).service))] = true;
                     });
  }
}

std::vector<const TrafficLog*> ServiceGraph::all_logs() const {
  std::vector<const TrafficLog*> logs;
  for (const SurveyedService& service : services_) {
    for (const TrafficLog& log : service.survey->logs()) logs.push_back(&log);
  }
  return logs;
}

bool ServiceGraph::covers_other_seconds(ServiceId service) const {
  for (const TrafficLog& own : services_.front().survey->logs()) {
    for (const TrafficLog& log : services_[index_of(service)].survey->logs()) {
      if (time_between(own, log) == 0) return false;
    }
  }
  return true;
}

void ServiceGraph::add_missing(ServiceId caller, DownstreamReport& report) const {
  struct Waiting {
    double all = 0;
    double elsewhere = 0;
  };
  std::map<std::pair<StackId, TextId>, Waiting> by_site;
  double total = 0;
  for_each_call_of(caller, matcher_,
                   [&](const TrafficLog& log, const SentCall& call, const CallMatch& match) {
                     Waiting& waiting = by_site[{log.sites[call.site].stack, log.sites[call.site].text}];
                     total += waiting_in(log, call);
                     waiting.all += waiting_in(log, call);
                     if (match.outcome == CallMatch::Outcome::elsewhere)
                       waiting.elsewhere += waiting_in(log, call);
                   });

  const StackTable& stacks = services_[index_of(caller)].survey->stacks();
  const Blamer blamer(stacks);
  std::map<std::pair<std::string, std::string>, double> shares;
  for (const auto& [site, waiting] : by_site) {
    if (waiting.elsewhere < kMissingShareOfASite * waiting.all) continue;
    const Link link{.kind = Kind::network, .wait_on = WaitOn::http_response, .stack = site.first};
    shares[{std::string(enclosing_label(stacks, blamer.frame_to_blame({&link, 1}))),
            std::string(stacks.text(site.second))}] += waiting.elsewhere / total;
  }
  const std::ptrdiff_t before = std::ssize(report.missing);
  for (const auto& [site, share] : shares) {
    if (share >= kMissingShareOfAll) report.missing.push_back({caller, site.first, site.second, share});
  }
  std::ranges::stable_sort(report.missing.begin() + before, report.missing.end(), std::greater{},
                           &DownstreamReport::MissingCallee::share);
  report.missing.resize(std::min(report.missing.size(), static_cast<std::size_t>(before) + kMissingTold));
}

DownstreamReport ServiceGraph::report() const {
  DownstreamReport report;
  std::vector<DownstreamReport::Callee> callees;
  callees.reserve(services_.size());
  for (const SurveyedService& service : services_)
    callees.push_back({id_at<ServiceId>(callees.size()), service.name, service.host, service.pool});

  double total = 0;
  for_each_call_of(ServiceId::own, matcher_,
                   [&](const TrafficLog& log, const SentCall& call, const CallMatch& match) {
                     const double waiting = waiting_in(log, call);
                     total += waiting;
                     ++report.calls;
                     if (match.outcome == CallMatch::Outcome::matched) {
                       ++report.matched_calls;
                       report.matched_share += waiting;
                       callees[index_of(matcher_.log(match.log).service)].share += waiting;
                     } else if (match.outcome != CallMatch::Outcome::elsewhere) {
                       (match.is_covered ? report.doubtful_share : report.unrecorded_share) += waiting;
                     }
                   });
  total = std::max(total, 1.0);
  for (double* share : {&report.matched_share, &report.doubtful_share, &report.unrecorded_share})
    *share /= total;

  for (std::size_t log = 0; log < matcher_.log_count(); ++log) {
    for (const CallModel::Callee& each : matcher_.callees_of(log)) {
      const auto matched = static_cast<std::uint64_t>(
          std::ranges::count_if(matcher_.matches_of(log), [&](const CallMatch& match) {
            return match.outcome == CallMatch::Outcome::matched && match.log == each.log;
          }));
      DownstreamReport::Callee& callee = callees[index_of(matcher_.log(each.log).service)];
      if (matched > callee.matched_calls) {
        const std::optional<Nanos> by_wall = offset_by_wall_clock(matcher_.log(log), matcher_.log(each.log));
        callee.transit = std::max<Nanos>(0, each.fit.transit());
        callee.clock_offset = by_wall ? std::optional(each.fit.offset() - *by_wall) : std::nullopt;
      }
      callee.matched_calls += matched;
    }
  }
  for (DownstreamReport::Callee& callee : callees) {
    callee.share /= total;
    if (callee.id == ServiceId::own || is_called(callee.id)) add_missing(callee.id, report);
    if (callee.id != ServiceId::own && is_called(callee.id)) report.callees.push_back(std::move(callee));
  }
  return report;
}

}  // namespace longpole
