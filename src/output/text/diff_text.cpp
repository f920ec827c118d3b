#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/latency/tail.h"
#include "base/text.h"
#include "model/profile.h"
#include "output/diff_output.h"
#include "output/text/amounts.h"
#include "output/words/backlog_words.h"
#include "output/words/verdict_words.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxChangedRows = 20;

std::string signed_amount(double amount, std::string_view unit) {
  return (amount > 0 ? "+" : "") + format_amount(amount, unit);
}

// Empty where a ratio would mean nothing.
std::string growth(double before, double after) {
  if (before < 0 || after < 0 || (before == 0 && after == 0)) return "";
  if (before == 0) return "new";
  return after >= 3 * before ? fmt::format("×{:.1f}", after / before)
                             : fmt::format("{:+}%", std::lround(100 * (after / before - 1)));
}

std::string from_to(Nanos before, Nanos after) {
  return fmt::format("{} → {} ({})", format_duration(before), format_duration(after),
                     growth(static_cast<double>(before), static_cast<double>(after)));
}

std::string changed_endpoint(const EndpointChange& change, const StackTable& stacks,
                             const RuntimeTraits& runtime, TextStyle style) {
  if (change.unfinished) {
    return fmt::format("\n{}  {}  {} → {} finished\n", style.strong(printable(change.name)),
                       style.culprit(unfinished_in_words(*change.unfinished)),
                       with_commas(change.before.count), counted(change.after.count, "request"));
  }
  std::string verdict = change.trend == Trend::grew ? style.culprit("slower") : "faster";
  if (change.has_too_few_episodes) verdict = "too few episodes to tell";
  std::string text =
      fmt::format("\n{}  {}  p99 {}  p50 {}  {} → {}\n", style.strong(printable(change.name)), verdict,
                  from_to(change.before.p99, change.after.p99), from_to(change.before.p50, change.after.p50),
                  with_commas(change.before.count), counted(change.after.count, "request"));
  if (change.has_too_few_episodes) {
    text += fmt::format(
        "  {}'s slow requests came in a few bursts, which the other run may have missed by chance.\n"
        "  Record both for longer.\n",
        change.before.p99 > change.after.p99 ? "BEFORE" : "AFTER");
  }
  if (!change.causes.empty())
    text += change.is_of_p99 ? "  In a slow request:\n" : "  In a typical request:\n";
  std::vector<std::vector<std::string>> rows;
  rows.reserve(change.causes.size());
  for (const auto& [blame, time] : change.causes) {
    rows.push_back({signed_amount(static_cast<double>(time), kNanoseconds),
                    blame_headline(blame, stacks, runtime), short_location(stacks, blame.frame)});
  }
  for (const std::string& line : table_lines("rll", rows)) text += "  " + line + '\n';
  const std::string path =
      change.causes.empty() ? "" : call_path_in_words(change.causes.front().blame, stacks);
  return path.empty() ? text : text + "  The first is in " + path + '\n';
}

std::string endpoint_list(std::string_view lead, const std::vector<std::string>& names) {
  std::vector<std::string> shown;
  for (const std::string& name : names) {
    if (shown.size() < kMaxChangedRows) shown.push_back(printable(name));
  }
  if (names.size() > shown.size()) shown.push_back(fmt::format("and {} more", names.size() - shown.size()));
  return names.empty() ? "" : fmt::format("{}: {}\n", lead, fmt::join(shown, ", "));
}

std::string latency_changes(const LatencyChanges& changes, const StackTable& stacks,
                            const RuntimeTraits& runtime, TextStyle style) {
  const auto count = [&](Trend trend) {
    return static_cast<std::size_t>(std::ranges::count(changes.endpoints, trend, &EndpointChange::trend));
  };
  const auto unsure = static_cast<std::size_t>(
      std::ranges::count_if(changes.endpoints, &EndpointChange::has_too_few_episodes));
  const std::size_t steady = count(Trend::unchanged) - unsure;
  std::string text =
      steady == changes.endpoints.size()
          ? "no endpoint changed beyond noise\n"
          : fmt::format("{} slower, {} faster, {}of {}\n", count(Trend::grew), count(Trend::shrank),
                        unsure == 0 ? "" : fmt::format("{} unclear, ", unsure),
                        counted(changes.endpoints.size(), "endpoint"));
  if (changes.backlog) {
    const WordedFinding worded = word_finding(*changes.backlog, {.runtime = &runtime}, stacks);
    text += fmt::format("\nIn AFTER: {}\nNext: {}\n", style.strong(worded.text), worded.next);
  }
  std::vector<std::vector<std::string>> rows{{"Within noise", "requests", "p50", "p99", ""}};
  for (const EndpointChange& change : changes.endpoints) {
    if (change.trend != Trend::unchanged || change.has_too_few_episodes) {
      text += changed_endpoint(change, stacks, runtime, style);
    } else if (rows.size() <= kMaxChangedRows) {
      const bool has_few = std::min(change.before.count, change.after.count) < kEnoughRequests;
      rows.push_back({shorten(printable(change.name), 60),
                      with_commas(change.before.count) + " → " + with_commas(change.after.count),
                      format_duration(change.before.p50) + " → " + format_duration(change.after.p50),
                      format_duration(change.before.p99) + " → " + format_duration(change.after.p99),
                      has_few ? "too few requests to see a small change" : ""});
    }
  }
  text += '\n';
  if (rows.size() > 1) {
    for (const std::string& line : table_lines("lrrrl", rows)) text += line + '\n';
    if (const std::size_t more = steady + 1 - rows.size(); more > 0)
      text += fmt::format("and {} more\n", more);
  }
  return text + endpoint_list("Only in AFTER", changes.added) +
         endpoint_list("Only in BEFORE", changes.removed) +
         style.faint("For which functions compute more in a request, add --type cpu.") + '\n';
}

std::string profile_changes(const ProfileChanges& changes, const StackTable& stacks, TextStyle style) {
  const auto amount = [&](double value) { return format_amount(value, changes.unit); };
  // Growth is near zero in a healthy service, so one is no percentage of another.
  const bool is_change = changes.measure == Measure::change;
  const auto ratio = [&](double before, double after) { return is_change ? "" : growth(before, after); };
  std::string remark = ratio(changes.total_before, changes.total_after);
  if (changes.trend == Trend::unchanged) remark += remark.empty() ? "within noise" : ", within noise";
  std::string text = fmt::format("{}{}, {} → {}{}\n", is_change ? "growth of " : "", printable(changes.type),
                                 amount(changes.total_before), amount(changes.total_after),
                                 remark.empty() ? "" : " (" + remark + ")");
  if (changes.basis != Basis::none && std::abs(changes.scale - 1) > 0.005) {
    text += fmt::format("BEFORE is scaled by {:.3g}, to AFTER's {}.\n", changes.scale,
                        changes.basis == Basis::time ? "length" : "number of requests");
  }
  if (changes.common_factor != 1) {
    text += fmt::format(
        "Most functions moved together, by a factor of {:.2g}, as with other traffic or uptime. "
        "That is allowed for below.\n",
        changes.common_factor);
  }
  if (changes.functions.empty()) return text + "\nNo function changed beyond noise.\n";

  std::vector<std::vector<std::string>> rows{{"change", "", "before", "after", "function"}};
  for (const ProfileChanges::Function& function : changes.functions) {
    if (rows.size() > kMaxChangedRows) break;
    const bool has_leaf = stacks.function(function.stack) != stacks.function(function.frame);
    rows.push_back(
        {signed_amount(function.change(), changes.unit), ratio(function.before, function.after),
         amount(function.before), amount(function.after),
         place(stacks, function.frame) +
             (has_leaf ? ", as in " + short_function(function_label(stacks, function.stack)) : "")});
  }
  const std::vector<std::string> lines = table_lines("rrrrl", rows);
  return fmt::format("{}\n{}\n{}\n", text, style.faint(lines.front()),
                     fmt::join(lines.begin() + 1, lines.end(), "\n"));
}

}  // namespace

std::string diff_text(const Changes& changes, const StackTable& stacks, TextStyle style) {
  std::string text = style.strong(printable(changes.before) + " → " + printable(changes.after)) + ": ";
  if (changes.latency) text += latency_changes(*changes.latency, stacks, *changes.runtime, style);
  if (changes.profile) text += profile_changes(*changes.profile, stacks, style);
  if (!changes.limit) return text;
  const std::string limit = fmt::format("{:g}%", 100 * *changes.limit);
  if (changes.latency && changes.latency->backlog)
    return text + '\n' +
           style.culprit(
               "Failed: AFTER has requests that are stuck, or that arrive faster than they finish.") +
           '\n';
  if (changes.is_over_limit()) {
    return text + '\n' +
           style.culprit(fmt::format("Failed: {} grew by more than {}.",
                                     changes.latency ? "a p99" : "the total", limit)) +
           '\n';
  }
  return text + fmt::format("\nPassed: {} by more than {}, beyond noise.\n",
                            changes.latency ? "no p99 grew" : "the total did not grow", limit);
}

}  // namespace longpole
