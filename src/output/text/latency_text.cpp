#include "output/text/latency_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <vector>

#include "analysis/latency/finding.h"
#include "base/text.h"
#include "output/words/backlog_words.h"
#include "output/words/chain_words.h"
#include "output/words/downstream_words.h"
#include "output/words/finding_words.h"
#include "output/words/host_words.h"
#include "output/words/recorded_words.h"
#include "output/words/replica_words.h"
#include "output/words/tracing_words.h"
#include "output/words/verdict_words.h"

namespace longpole {
namespace {

constexpr std::size_t kEndpointsExplained = 3;
constexpr std::size_t kEndpointsListed = 12;
constexpr std::size_t kCausesShown = 3;
constexpr double kShareShown = 0.1;
constexpr std::size_t kSlowestShown = 3;
constexpr std::size_t kNameWidth = 60;

class LatencyPage {
 public:
  LatencyPage(const Provenance& source, const StackTable& stacks, Detail detail, TextStyle style)
      : runtime_(*source.runtime),
        can_explain_(source.tracing.can_explain),
        stacks_(stacks),
        detail_(detail),
        style_(style) {}

  std::string write(const LatencyReport& report, const Provenance& source) {
    const WordedFinding worded = word_finding(report, source, stacks_);
    const LatencyFinding& finding = worded.finding;
    line("{}\nNext: {}\n", style_.strong(worded.text), worded.next);
    write_source(report, source);

    std::vector<const EndpointLatency*> explained = choose_explained(report, finding);
    const EndpointLatency& slowest = report.endpoints[finding.slowest];
    for (const EndpointLatency* endpoint : explained)
      write_endpoint(*endpoint,
                     (endpoint == &slowest && !report.has_backlog()) ||
                         (finding.basis == LatencyFinding::Basis::typical && endpoint == explained.front()));
    if (std::ranges::count(explained, &slowest) == 0 && !slowest.typical.empty()) {
      write_percentiles(slowest);
      write_typical(slowest, finding.beside == finding.slowest ? kCausesShown : 1);
      explained.push_back(&slowest);
    }
    if (const EndpointLatency* beside = finding.beside ? &report.endpoints[*finding.beside] : nullptr;
        beside != nullptr && std::ranges::count(explained, beside) == 0) {
      write_percentiles(*beside);
      write_typical(*beside, kCausesShown);
      explained.push_back(beside);
    }
    write_others(report, explained, finding);
    if (can_explain_) write_next_steps(report.endpoints[finding.endpoint], source);
    return std::move(text_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  [[nodiscard]] std::string headline_of(const Blame& blame) const {
    return blame_headline(blame, stacks_, runtime_);
  }

  [[nodiscard]] std::string located(const Blame& blame) const {
    const std::string location = short_location(stacks_, blame.frame);
    return headline_of(blame) + (location.empty() ? "" : "  " + location);
  }

  [[nodiscard]] bool is_first_screen() const { return detail_ == Detail::first_screen; }
  [[nodiscard]] bool is_full() const { return detail_ == Detail::with_stacks; }

  // The first screen tells each cause once, at the endpoint that it hurts most.
  [[nodiscard]] std::vector<const EndpointLatency*> choose_explained(const LatencyReport& report,
                                                                     const LatencyFinding& finding) const {
    std::vector<const EndpointLatency*> explained{&report.endpoints[finding.endpoint]};
    for (const EndpointLatency& endpoint : report.endpoints) {
      if (&endpoint == explained.front()) continue;
      const bool is_news =
          endpoint.has_finding() && std::ranges::none_of(explained, [&](const auto* told) {
            if (!endpoint.unfinished) return has_same_cause(endpoint, *told);
            return std::ranges::count(finding.also_hurt, &endpoint - report.endpoints.data()) > 0;
          });
      const bool is_worth_it =
          finding.basis == LatencyFinding::Basis::tail || endpoint.unfinished || !endpoint.replicas.empty();
      if (!is_first_screen() || (is_news && is_worth_it && explained.size() < kEndpointsExplained))
        explained.push_back(&endpoint);
    }
    return explained;
  }

  void write_source(const LatencyReport& report, const Provenance& source) {
    std::uint64_t requests = 0;
    for (const EndpointLatency& endpoint : report.endpoints) requests += endpoint.percentiles.count;
    const std::string partial =
        fmt::format(", and {} partial (not ranked)", with_commas(report.partial_requests));
    std::string grouping(report.signs.tasks ? "task name" : runtime_.http_grouping);
    if (report.signs.tasks && report.signs.http) grouping.append(" or ").append(runtime_.http_grouping);
    if (report.is_of_runs) grouping = "handler";
    line("{}", style_.faint(fmt::format("{}: {}, {} by {}{}", printable(source.name),
                                        recorded_in_words(source.extent.duration, source.extent.gaps),
                                        counted(requests, "request"), grouping,
                                        report.partial_requests > 0 ? partial : "")));
    if (source.tracing.cost) line("{}", style_.faint(tracing_in_words(source.tracing)));
    if (can_explain_) line("{}", style_.faint(host_in_words(report.host)));
    for (const std::string& sentence :
         report.downstream ? downstream_in_words(*report.downstream) : std::vector<std::string>())
      line("{}", style_.faint(sentence));
    if (report.has_backlog() && !runtime_.earlier_requests.empty()) line("{}", runtime_.earlier_requests);
    if (!can_explain_)
      line("Only percentiles: the recording lacks the events or names that would explain them.");
  }

  void write_percentiles(const EndpointLatency& endpoint) {
    const Percentiles& own = endpoint.percentiles;
    const std::string name = style_.strong(is_full() ? printable(endpoint.name) : short_name(endpoint));
    if (own.count == 0) return line("\n{}  no whole request", name);
    line("\n{}  {}  p50 {}  p90 {}  {}  max {}", name, counted(own.count, "request"),
         format_duration(own.p50), format_duration(own.p90), style_.strong("p99 " + format_duration(own.p99)),
         format_duration(own.max));
  }

  void write_endpoint(const EndpointLatency& endpoint, bool with_typical) {
    write_percentiles(endpoint);
    if (endpoint.unfinished) write_unfinished(*endpoint.unfinished);
    if (endpoint.percentiles.count == 0 || (endpoint.unfinished && is_first_screen())) return;
    if (endpoint.baseline) line("  {}", baseline_in_words(endpoint));
    for (const std::string& sentence : replica_differences(endpoint, stacks_, runtime_))
      line("  {}", style_.strong(sentence));
    if (is_full() && !endpoint.replicas.empty()) write_replicas(endpoint);
    if (!can_explain_) return;
    if (const auto& speed = endpoint.slower_speed)
      line("  {}{}", two_speeds_in_words(endpoint), style_.strong(located(speed->blame)));
    const bool has_cause = endpoint.verdict == Verdict::cause_found;
    if (with_typical || !is_first_screen())
      write_typical(endpoint, is_full() ? endpoint.typical.size() : has_cause ? 1 : kCausesShown);
    line("  {}{}", verdict_in_words(endpoint), has_cause ? ":" : ".");
    if (has_cause || (is_full() && endpoint.verdict == Verdict::no_clear_cause)) write_causes(endpoint);
    const bool is_calm = has_cause || (is_first_screen() && endpoint.verdict == Verdict::no_clear_cause);
    if (!is_calm || is_full() || has_outlier(endpoint)) write_slowest(endpoint);
  }

  void write_unfinished(const Unfinished& unfinished) {
    line("  {}{}", style_.strong(unfinished_in_words(unfinished)), unfinished.causes.empty() ? "." : ":");
    for (std::size_t index = 0; index < unfinished.causes.size(); ++index) {
      const Cause& cause = unfinished.causes[index];
      if (!is_full() && index > 0 && (index == kCausesShown || cause.share < kShareShown)) break;
      const std::string what = located(cause.blame);
      line("\n  {}. {} of their time  {}", index + 1, percent(cause.share),
           index == 0 ? style_.culprit(what) : style_.strong(what));
      write_path(cause.blame);
      write_chain(cause.blame);
    }
    if (!is_first_screen()) text_ += '\n';
  }

  void write_typical(const EndpointLatency& endpoint, std::size_t most) {
    for (const SlowRequest::Part& part :
         std::span(endpoint.typical).first(std::min(most, endpoint.typical.size()))) {
      const bool is_first = &part == endpoint.typical.data();
      const double share = endpoint.share_of_typical(part);
      if (!is_first && !is_full() && share < kShareShown) break;
      line("  {} {} ({})  {}", is_first ? "Typically:" : "and", format_duration(part.time), percent(share),
           located(part.blame));
      if (is_full() || (is_first && most > 1)) write_path(part.blame);
    }
  }

  void write_path(const Blame& blame) {
    if (const std::string path = call_path_in_words(blame, stacks_); !path.empty()) line("     {}", path);
  }

  void write_replicas(const EndpointLatency& endpoint) {
    std::vector<std::vector<std::string>> rows{{"From", "requests", "p50", "p99"}};
    for (const ReplicaLatency& replica : endpoint.replicas) {
      rows.push_back({printable(replica.name), with_commas(replica.percentiles.count),
                      format_duration(replica.percentiles.p50), format_duration(replica.percentiles.p99)});
    }
    write_table("lrrr", rows, "  ");
    text_ += '\n';
  }

  static std::string short_name(const EndpointLatency& endpoint) {
    return shorten(short_function(endpoint.name), kNameWidth);
  }

  // The ranking scales an outlier down to p99, so the outlier's own cause may not be in the list.
  static bool has_outlier(const EndpointLatency& endpoint) {
    return endpoint.percentiles.max > 3 * endpoint.percentiles.p99;
  }

  void write_causes(const EndpointLatency& endpoint) {
    for (std::size_t index = 0; index < endpoint.causes.size(); ++index) {
      const Cause& cause = endpoint.causes[index];
      if (!is_full() && index > 0 && (index == kCausesShown || cause.share < kShareShown)) break;
      const std::string what = headline_of(cause.blame);
      const bool is_culprit = index == 0 && endpoint.verdict == Verdict::cause_found;
      line("\n  {}. {} ({})  {}  {}", index + 1, style_.strong(format_duration(cause.excess)),
           percent(cause.share), is_culprit ? style_.culprit(what) : style_.strong(what),
           short_location(stacks_, cause.blame.frame));
      text_.erase(text_.find_last_not_of(" \n") + 1).push_back('\n');
      write_path(cause.blame);
      if (index == 0 || !is_first_screen()) write_chain(cause.blame);
      if (const std::string backlog = backlog_in_words(cause); !backlog.empty()) line("     {}", backlog);
      const std::string promise =
          " Without it, expect p99 near " + style_.strong(format_duration(cause.p99_without)) + ".";
      line("     In {} of {} slow requests, such as {}.{}", with_commas(cause.tail_requests),
           with_commas(endpoint.tail_size), cause.example.to_string(),
           endpoint.verdict == Verdict::cause_found ? promise : "");
    }
    if (const auto& next = endpoint.next_cause)
      line("\n  Next, in other requests: {}  {}", format_duration(next->time), located(next->blame));
  }

  void write_chain(const Blame& blame) {
    const std::vector<std::string> sentences =
        chain_in_words(blame.chain, blame.frame, stacks_, runtime_, calling_frames(blame));
    for (std::size_t index = 0; index < sentences.size(); ++index) {
      line("     {}{}", index == 0 ? "" : "└ ", sentences[index]);
      if (is_full()) text_ += style_.faint(stack_lines(stacks_, blame.chain[index].stack, "         "));
    }
  }

  void write_slowest(const EndpointLatency& endpoint) {
    std::vector<std::vector<std::string>> rows{{"Slowest", "took", "of which", ""}};
    for (const SlowRequest& request :
         std::span(endpoint.slowest)
             .first(std::min(endpoint.slowest.size(), is_full() ? endpoint.slowest.size() : kSlowestShown))) {
      rows.push_back({request.id.to_string(), format_duration(request.duration)});
      for (const SlowRequest::Part& part : request.parts) {
        if (&part != request.parts.data() && !is_full() && 4 * part.time < request.duration) continue;
        if (rows.back().size() > 2) rows.push_back({"", ""});
        rows.back().push_back(format_duration(part.time));
        rows.back().push_back(located(part.blame));
      }
    }
    write_table("lrrl", rows, "  ");
  }

  void write_others(const LatencyReport& report, const std::vector<const EndpointLatency*>& explained,
                    const LatencyFinding& finding) {
    const std::size_t count = report.endpoints.size() - explained.size();
    if (count == 0) return;
    std::vector<std::vector<std::string>> rows{{"Other endpoints", "requests", "p50", "p99", ""}};
    for (const EndpointLatency& endpoint : report.endpoints) {
      if (rows.size() > kEndpointsListed) break;
      if (std::ranges::count(explained, &endpoint) > 0) continue;
      const auto figure = [&](Nanos time) {
        return endpoint.percentiles.count == 0 ? "" : format_duration(time);
      };
      std::string brief =
          can_explain_ || endpoint.unfinished ? verdict_in_brief(endpoint, stacks_, runtime_) : "";
      if (finding.basis == LatencyFinding::Basis::tail && has_same_cause(endpoint, *explained.front())) {
        brief = fmt::format("the same cause; without it, p99 near {}",
                            format_duration(endpoint.causes.front().p99_without));
      }
      rows.push_back({short_name(endpoint), with_commas(endpoint.percentiles.count),
                      figure(endpoint.percentiles.p50), figure(endpoint.percentiles.p99), brief});
    }
    write_table("lrrrl", rows, "");
    if (count > kEndpointsListed)
      line("and {} more; --all explains every one", with_commas(count - kEndpointsListed));
  }

  void write_table(std::string_view alignment, const std::vector<std::vector<std::string>>& rows,
                   std::string_view indent) {
    const std::vector<std::string> lines = table_lines(alignment, rows);
    line("\n{}{}", indent, style_.faint(lines.front()));
    for (const std::string& row : std::span(lines).subspan(1)) line("{}{}", indent, row);
  }

  void write_next_steps(const EndpointLatency& worst, const Provenance& source) {
    if (source.file.empty() && source.pooled_arguments.empty()) {
      line("\nTo look at single requests, capture again with --save FILE.");
      return;
    }

    std::string example = worst.slowest.empty() ? "slowest" : worst.slowest.front().id.to_string();
    if (worst.verdict == Verdict::cause_found) example = worst.causes.front().example.to_string();
    if (const Cause* cause = worst.stuck_cause()) example = cause->example.to_string();
    const std::string command = "longpole latency " +
                                (source.file.empty() ? source.pooled_arguments : shell_word(source.file)) +
                                source.flags;
    line("\nOne request's path:  {} --request {}", command, example);
    if (!is_full()) line("All causes, stacks:  {} --endpoint {}", command, shell_word(worst.name));
  }

  const RuntimeTraits& runtime_;
  bool can_explain_;
  const StackTable& stacks_;
  Detail detail_;
  TextStyle style_;
  std::string text_;
};

}  // namespace

std::string latency_text(const LatencyReport& report, const Provenance& source, const StackTable& stacks,
                         Detail detail, TextStyle style) {
  return LatencyPage(source, stacks, detail, style).write(report, source);
}

}  // namespace longpole
