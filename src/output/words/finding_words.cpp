#include "output/words/finding_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "analysis/latency/finding.h"
#include "analysis/ranking_thresholds.h"
#include "base/text.h"
#include "output/text/text_style.h"
#include "output/words/backlog_words.h"
#include "output/words/cause_words.h"
#include "output/words/downstream_words.h"
#include "output/words/host_words.h"
#include "output/words/verdict_words.h"

namespace longpole {
namespace {

// With less of a typical request's time, no one function is where it goes.
constexpr double kLeastShareNamed = 0.15;

std::string endpoint_name(const EndpointLatency& endpoint) {
  return short_function(endpoint.name);
}

class FindingWriter {
 public:
  FindingWriter(const LatencyReport& report, const Provenance& source, const StackTable& stacks)
      : report_(report),
        runtime_(*source.runtime),
        stacks_(stacks),
        finding_(finding_of(report)),
        endpoint_(report.endpoints[finding_.endpoint]),
        blame_(blame_of(finding_, report)),
        callee_(blame_ != nullptr && report.downstream ? report.downstream->find(blame_->service())
                                                       : nullptr) {}

  [[nodiscard]] WordedFinding tail() const {
    const Cause& cause = endpoint_.causes.front();
    const Percentiles& ranked = endpoint_.baseline ? endpoint_.baseline->pooled : endpoint_.percentiles;
    std::string text =
        fmt::format("A slow request to {} (p99 {}) loses {} because {}", endpoint_name(endpoint_),
                    format_duration(ranked.p99), format_duration(cause.excess), clause());
    if (endpoint_.causes.size() > 1 && endpoint_.causes[1].share >= kShareOfARival * cause.share) {
      text += fmt::format("; it loses {} more to {}", format_duration(endpoint_.causes[1].excess),
                          blame_headline(endpoint_.causes[1].blame, stacks_, runtime_));
    }
    text += others_in_words("the same cause hurts", finding_, report_) + clause_beside() + ".";
    std::string next = step();
    // Every service has some tail, such as the calls that reach a short deadline.
    if (cause.excess < kHostNoise)
      next = fmt::format("That is no fault if a p99 of {} is normal here. If it is too slow: {}",
                         format_duration(ranked.p99), next);
    return {finding_, blame_, function(), text, finding_.beside ? step_beside() + " " + next : next};
  }

  [[nodiscard]] WordedFinding typical() const {
    const auto& speed = endpoint_.slower_speed;
    const bool has_two_speeds = speed && blame_ == &speed->blame;
    const Nanos whole = has_two_speeds ? speed->slower : endpoint_.percentiles.p50;
    std::string text =
        has_two_speeds
            ? fmt::format("{} of the requests to {} take {} and not {}, because {}", percent(speed->share),
                          subject(), format_duration(whole), format_duration(speed->faster), clause())
            : fmt::format("A typical request to {} takes {}", subject(), format_duration(whole));
    const double share =
        blame_ == nullptr || has_two_speeds ? 1 : endpoint_.share_of_typical(*leading_part(endpoint_));
    if (blame_ == nullptr)
      return {finding_, nullptr, "", text + ", and the recording cannot say why.",
              fmt::format("Trace the running service: longpole latency {}", runtime_.target)};
    if (share < kLeastShareNamed) {
      return {finding_, blame_, "", text + ", spread over many functions" + clause_beside() + ".",
              finding_.beside ? step_beside() : if_slow_at_times()};
    }
    if (!has_two_speeds) text += fmt::format(", and for {} of that {}", percent(share), clause());
    text += others_in_words("the same goes for", finding_, report_) + clause_beside() + ".";
    if (finding_.beside) {
      std::array steps{fmt::format("To speed up {}: {}", endpoint_name(endpoint_), step()), step_beside()};
      if (costly_part(endpoint_) == nullptr) std::swap(steps[0], steps[1]);
      return {finding_, blame_, function(), text,
              fmt::format("That is no fault if these times are normal here. {}", fmt::join(steps, " "))};
    }
    // No request needs to spend most of its time behind others.
    if (share >= 0.5 && (blame_->hold || traits_of(blame_->kind).strikes_by_chance()) && whole >= kHostNoise)
      return {finding_, blame_, function(), text, step()};
    return {finding_, blame_, function(), text,
            fmt::format("That is no fault if {} is normal here. If it is too slow: {} {}",
                        format_duration(whole), step(), if_slow_at_times())};
  }

  [[nodiscard]] WordedFinding word() const {
    WordedFinding worded = word_by_basis();
    if (blame_ == nullptr) return worded;
    worded.process = stacks_.text(blame_->rival);
    worded.text += host_remark(*blame_, host());
    if (callee_ != nullptr) worded.service = callee_->name.source;
    // A little preemption is normal on any host, but no other stop is.
    if (is_stop(blame_->kind) && blame_->kind != Kind::preempted && blame_->kind != Kind::off_cpu)
      worded.next = step();
    worded.next += doubt_of_stop(*blame_, host(), runtime_of_cause());
    return worded;
  }

 private:
  // These two are of the service that the cause lies in.
  [[nodiscard]] const HostReport& host() const { return callee_ == nullptr ? report_.host : callee_->host; }
  [[nodiscard]] const RuntimeTraits& runtime_of_cause() const {
    return runtime_in(blame_->service(), stacks_, runtime_);
  }

  [[nodiscard]] WordedFinding word_by_basis() const {
    if (finding_.basis == LatencyFinding::Basis::tail) return tail();
    if (finding_.basis == LatencyFinding::Basis::typical) return typical();
    WordedFinding worded = word_backlog(finding_, report_, runtime_, stacks_);
    if (blame_ == nullptr) return worded;
    // A wait whose holder is unseen is still where requests are stuck.
    worded.function = blame_->doubt == Doubt::holder_unseen ? std::string_view(blame_->function) : function();
    if (is_stop(blame_->kind)) worded.next = step();
    return worded;
  }

  [[nodiscard]] std::string step() const {
    if (report_.downstream && is_lost_in_doubt(*blame_, *report_.downstream, stacks_))
      return step_for_doubt(*blame_, stacks_);
    return is_stop(blame_->kind) ? step_for_stop(*blame_, host(), stacks_, runtime_of_cause())
                                 : step_for(*blame_, stacks_);
  }

  [[nodiscard]] std::string_view function() const {
    const bool is_named = blame_->names_code() && stacks_.owner(blame_->frame) >= Owner::dependency;
    return is_named ? std::string_view(blame_->function) : "";
  }

  [[nodiscard]] std::string subject() const {
    return endpoint_name(endpoint_) + (report_.endpoints.size() > 1 && finding_.endpoint == finding_.slowest
                                           ? ", the slowest endpoint,"
                                           : "");
  }

  [[nodiscard]] std::string clause() const {
    std::string words = blame_clause(*blame_, stacks_, runtime_);
    if (const PoolPeak pool = callee_ == nullptr ? report_.pool : callee_->pool;
        blame_->wait_on == WaitOn::thread_pool && pool.threads > 0) {
      words += fmt::format("; up to {} waited for its {}", counted(pool.queued, "work item"),
                           counted(pool.threads, "thread"));
    }
    return words;
  }

  [[nodiscard]] std::string clause_beside() const {
    if (!finding_.beside) return {};
    const EndpointLatency& other = report_.endpoints[*finding_.beside];
    const SlowRequest::Part& part = *leading_part(other);
    return fmt::format("; a typical request to {} takes {}, and for {} of that {}", endpoint_name(other),
                       format_duration(other.percentiles.p50), percent(other.share_of_typical(part)),
                       blame_clause(part.blame, stacks_, runtime_));
  }

  [[nodiscard]] std::string step_beside() const {
    if (!finding_.beside) return {};
    const EndpointLatency& other = report_.endpoints[*finding_.beside];
    return fmt::format("To speed up {}: {}", endpoint_name(other),
                       step_for(leading_part(other)->blame, stacks_));
  }

  // Finding no tail and not being able to look for one are different answers.
  [[nodiscard]] std::string if_slow_at_times() const {
    const EndpointLatency& worst = *std::ranges::max_element(
        report_.endpoints, {}, [](const auto& each) { return each.percentiles.p99; });
    if (worst.verdict == Verdict::too_few_requests) {
      return fmt::format("To explain a p99, record {} requests or more to {}, as with --duration 1m.",
                         kEnoughRequests, endpoint_name(worst));
    }
    // Three times p99, to one significant digit.
    const double limit =
        std::ceil(3 * static_cast<double>(std::max<Nanos>(worst.percentiles.p99, 1)) / kMillisecond);
    const double digit = std::pow(10, std::floor(std::log10(limit)));
    const auto milliseconds = std::llround(std::round(limit / digit) * digit);
    return fmt::format("If it is slow only at times, catch that: longpole record {} --slower-than {}ms",
                       runtime_.target, milliseconds);
  }

  const LatencyReport& report_;
  const RuntimeTraits& runtime_;
  const StackTable& stacks_;
  LatencyFinding finding_;
  const EndpointLatency& endpoint_;
  const Blame* blame_;
  const DownstreamReport::Callee* callee_;
};

}  // namespace

WordedFinding word_finding(const LatencyReport& report, const Provenance& source, const StackTable& stacks) {
  return FindingWriter(report, source, stacks).word();
}

}  // namespace longpole
