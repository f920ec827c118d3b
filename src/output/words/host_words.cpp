#include "output/words/host_words.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text.h"
#include "output/text/text_style.h"

namespace longpole {
namespace {

// Less throttling than this is not worth a place in a finding about something else.
constexpr double kNotableThrottling = 0.02;

double share_of_watched(Nanos time, const HostReport& host) {
  return static_cast<double>(time) / static_cast<double>(std::max<Nanos>(host.watched, 1));
}

std::string cpus_in_words(double cpus) {
  return fmt::format("{:.3g} CPU{}", cpus, cpus > 1 ? "s" : "");
}

std::string quota_in_words(const HostReport& host) {
  const std::optional<double> limit = host.cpu_limit();
  return limit ? "quota of " + cpus_in_words(*limit) : "CPU quota";
}

std::string stopped_in_words(Nanos time, const HostReport& host) {
  const double share = share_of_watched(time, host);
  return fmt::format("{} of the time ({})", share < 0.01 ? "under 1%" : percent(share),
                     format_duration(time));
}

bool has_untraced_time(const HostReport& host) {
  return host.untraced >= kSecond;
}

double share_of_untraced(const HostReport& host) {
  return static_cast<double>(host.throttled_untraced) / static_cast<double>(host.untraced);
}

std::string throttling_in_words(const HostReport& host) {
  const std::string traced = stopped_in_words(host.throttled, host);
  return has_untraced_time(host) ? fmt::format("{} while it was traced, and {} otherwise", traced,
                                               percent(share_of_untraced(host)))
                                 : traced;
}

// More threads than the quota has CPUs spend it early in each period, and so make each stop longer.
std::string step_for_processors(const HostReport& host, const RuntimeTraits& runtime) {
  const std::optional<double> limit = host.cpu_limit();
  if (host.processors <= 1 || runtime.processors_setting.empty()) return {};
  if (!limit)
    return fmt::format(" The runtime uses {} processors: if the quota is fewer, set {} to match it.",
                       host.processors, runtime.processors_setting);
  const double enough = std::ceil(*limit);
  if (static_cast<double>(host.processors) <= enough) return {};
  return fmt::format(" The runtime uses {} processors against that quota: {}={} makes each stop shorter.",
                     host.processors, runtime.processors_setting, enough);
}

std::string how_to_ask_the_kernel(const RuntimeTraits& runtime) {
  return fmt::format(
      "run longpole latency {} on the service's own host or in its pod, or read nr_throttled in its cgroup's "
      "cpu.stat.",
      runtime.target);
}

}  // namespace

std::string host_in_words(const HostReport& host) {
  if (host.level == HostLevel::none)
    return "Host: no evidence from the kernel or from samples, so a stop would not show.";
  std::string seen =
      host.cpu_limit() ? fmt::format("its {} never stopped it", quota_in_words(host)) : "no CPU quota";
  if (!host.sees_cgroup) seen = "whether it has a CPU quota is not known";
  if (host.throttled > 0)
    seen = fmt::format("a {} stopped it {}", quota_in_words(host), throttling_in_words(host));
  if (host.frozen > 0) seen += "; frozen " + stopped_in_words(host.frozen, host);
  constexpr std::array kSources{"", "missing samples alone", "the kernel's counters",
                                "the kernel's counters and context switches"};
  return fmt::format("Host: {}. Stops are judged by {}.", seen, kSources.at(index_of(host.level)));
}

std::string host_remark(const Blame& blame, const HostReport& host) {
  if (blame.kind == Kind::frozen && host.frozen > 0)
    return fmt::format(" It was frozen {}.", stopped_in_words(host.frozen, host));
  const bool is_about_it = blame.kind == Kind::throttled;
  if (host.throttled == 0 || (!is_about_it && share_of_watched(host.throttled, host) < kNotableThrottling))
    return {};
  return fmt::format(" {} {} {}stopped the service {}.", is_about_it ? "The" : "A", quota_in_words(host),
                     is_about_it ? "" : "also ", throttling_in_words(host));
}

std::string step_for_stop(const Blame& blame, const HostReport& host, const StackTable& stacks,
                          const RuntimeTraits& runtime) {
  std::string usual(traits_of(blame.kind).next);
  if (blame.kind == Kind::throttled) {
    const std::string job =
        blame.names_code()
            ? fmt::format(
                  "Make {} do less, spread its work out, or run it elsewhere. Or raise the CPU limit.",
                  short_function(blame.function))
            : usual;
    const bool may_be_ours =
        has_untraced_time(host) && 3 * share_of_untraced(host) < share_of_watched(host.throttled, host);
    return (may_be_ours ? "Tracing spent some of that quota, and may have caused most of this. If the "
                          "service is slow without it too: "
                        : "") +
           job + step_for_processors(host, runtime);
  }
  if (blame.rival != TextId::none)
    return fmt::format(
        "Limit {}, or move it or the service to another host. Or give the service a larger CPU request.",
        printable(stacks.text(blame.rival)));
  if (blame.kind != Kind::off_cpu) return usual;
  if (host.sees_cgroup)
    return "Neither the code nor this kernel is at fault. Look under the machine: at steal time, or a limit "
           "on the virtual machine.";
  return usual + " To tell which, " + how_to_ask_the_kernel(runtime);
}

std::string doubt_of_stop(const Blame& blame, const HostReport& host, const RuntimeTraits& runtime) {
  if (host.level != HostLevel::none || !is_on_cpu(blame.kind)) return {};
  return " The thread may instead have been stopped, by a CPU quota or a busy host, which looks the same in "
         "this recording. To tell, " +
         how_to_ask_the_kernel(runtime);
}

}  // namespace longpole
