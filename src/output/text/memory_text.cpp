#include "output/text/memory_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>
#include <vector>

#include "base/size.h"
#include "base/text.h"
#include "output/text/amounts.h"
#include "output/text/footprint_text.h"
#include "output/text/heap_chart.h"
#include "output/words/footprint_words.h"
#include "output/words/memory_finding_words.h"
#include "output/words/memory_words.h"
#include "output/words/recorded_words.h"
#include "output/words/replica_words.h"

namespace longpole {
namespace {

constexpr std::size_t kRowsShown = 4;
constexpr std::size_t kReplicasShown = 6;
constexpr std::size_t kTypeWidth = 44;
constexpr double kLeastShareShown = 0.01;

struct Entry {
  std::vector<std::string> figures;
  StackId stack{};
  StackId blamed{};
  double share = 0;
  std::string remark;
};

std::string trigger_title(GcReason reason) {
  switch (reason) {
    case GcReason::small_allocation:
    case GcReason::allocation: return "Collections set off by allocation at or just before";
    case GcReason::large_allocation: return "Collections set off by large objects from";
    case GcReason::induced: return "Collections forced by";
    case GcReason::low_memory: return "Collections for lack of memory";
    case GcReason::periodic: return "Collections on the runtime's timer";
    case GcReason::other: break;
  }
  return "Other collections";
}

class MemoryPage {
 public:
  MemoryPage(const MemoryReport& report, const StackTable& stacks, const MemoryView& view, TextStyle style)
      : report_(report), stacks_(stacks), view_(view), style_(style) {}

  std::string write(const MemoryOrigin& origin) {
    write_finding(origin);
    if (report_.profile) {
      write_profile(*report_.profile, origin);
    } else if (report_.recorded == 0 && (report_.holders || !report_.goroutines.empty())) {
      line("{}", style_.faint(fmt::format("{}: {} {}", printable(origin.name), report_.runtime->label,
                                          report_.holders ? "heap graph" : "goroutines")));
      write_footprint();
    } else {
      write_totals(origin);
      write_footprint();
      write_replicas();
      if (report_.collections == 0 && report_.allocations.empty() && report_.retained.empty())
        line("\nNo collection and no allocation sample in this time, so there is nothing to rank.");
      if (!report_.has_many_heaps) write_heap();
      if (report_.jump) write_jump_suspects();
      write_retained(origin);
      write_allocations();
      write_triggers();
    }
    write_next_steps();
    return std::move(text_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  [[nodiscard]] double seconds() const { return in_seconds(report_.recorded); }

  void write_finding(const MemoryOrigin& origin) {
    const WordedMemoryFinding worded = word_memory_finding(report_, origin, stacks_);
    line("{}", style_.strong(worded.text));
    if (const std::string calls = user_calls_in_words(report_.finding.stack, stacks_, *report_.runtime);
        !calls.empty())
      line("  {}", calls);
    line("Next: {}\n", worded.next);
  }

  void write_footprint() {
    text_ += parts_text(report_, style_) + goroutines_text(report_, stacks_, view_.is_full, style_) +
             holders_text(report_, view_.is_full, style_);
  }

  void write_profile(const ProfiledHeap& profile, const MemoryOrigin& origin) {
    const RuntimeTraits& runtime = *report_.runtime;
    std::string totals = fmt::format("{}: {} heap profile", printable(origin.name), runtime.label);
    if (report_.until > 0) totals += ", " + format_duration(report_.until);
    if (profile.heap_bytes) {
      totals += fmt::format(", {}, heap now {} with garbage", counted(report_.collections, "collection"),
                            format_bytes(*profile.heap_bytes));
    }
    line("{}", style_.faint(totals));
    write_footprint();

    const auto entries_of = [this](const auto& rows) {
      std::vector<Entry> entries;
      entries.reserve(rows.size());
      for (const BytesRow& row : rows) entries.push_back(entry_of(row));
      return entries;
    };
    const auto over_window = [&](double bytes) {
      return fmt::format("in {} ({})", format_duration(profile.window),
                         per_second(bytes * kSecond / static_cast<double>(profile.window)));
    };
    const double net = report_.heap_growth_bytes_per_s * in_seconds(profile.window);
    const bool has_advanced = report_.allocated_bytes > 0 || net != 0;
    const bool lists_growth =
        profile.retained_is_growth || report_.finding.basis == MemoryFinding::Basis::heap_growth;
    if (report_.jump && report_.finding.basis == MemoryFinding::Basis::spike) write_jump_suspects();
    if (lists_growth && has_advanced) {
      double gains = 0;
      for (const BytesRow& row : profile.grown) gains += static_cast<double>(row.bytes);
      const std::string change = format_amount(net, kBytes);
      if (gains == 0) {
        line("\n{}", style_.strong(fmt::format("Nothing grew in {}, beyond sampling noise (net change {})",
                                               format_duration(profile.window), change)));
      }
      write_section(net >= 0.95 * gains
                        ? fmt::format("Grew by {} {}, allocated by", change, over_window(net))
                        : fmt::format("Net change {} {}, with gains allocated by", change, over_window(net)),
                    entries_of(profile.grown));
    }
    write_section(fmt::format("In use {}, allocated by", format_bytes(profile.in_use_bytes)),
                  entries_of(profile.in_use));
    std::string when = runtime.has_own_profiler ? "since the process started" : "in an unstated time";
    if (profile.window > 0) when = over_window(static_cast<double>(report_.allocated_bytes));
    has_culprit_ = profile.retained_is_growth && has_culprit_;
    write_section(fmt::format("Allocated {} {} by", format_bytes(report_.allocated_bytes), when),
                  entries_of(report_.allocations));
    if (has_advanced || !profile.in_use.empty()) return;
    if (!runtime.has_own_profiler) {
      line("\nThe profile has no samples of memory. Turn on the profiler's allocation or heap profiling.");
    } else if (profile.window > 0) {
      line("\nThe profile has no samples in this time. It advances only at a collection, so ask for longer.");
    } else {
      line("\nThe profile has no samples: {}.", runtime.why_heap_profile_is_empty);
    }
  }

  void write_totals(const MemoryOrigin& origin) {
    const std::string time =
        recorded_in_words(report_.recorded, report_.until - report_.from - report_.recorded);
    std::string totals =
        fmt::format("{}: {}, {}", printable(origin.name), time, counted(report_.collections, "collection"));
    if (report_.collections > 0) {
      totals += fmt::format(" ({} full), paused {} (longest {})", with_commas(report_.full_collections),
                            format_duration(report_.total_pause), format_duration(report_.longest_pause));
    }
    if (report_.events_lost > 0) totals += ", " + counted(report_.events_lost, "event") + " lost";
    line("{}", style_.faint(totals));
    if (!origin.method.empty()) line("{}", style_.faint(origin.method));
  }

  void write_replicas() {
    const std::vector<std::string> differences = replica_differences(report_, stacks_);
    if (!differences.empty()) text_ += '\n';
    for (const std::string& sentence : differences) line("{}", style_.strong(sentence));
    if (report_.replicas.empty() || !(report_.has_many_heaps || view_.is_full)) return;

    const std::size_t shown =
        view_.is_full ? report_.replicas.size() : std::min(report_.replicas.size(), kReplicasShown);
    std::vector<std::vector<std::string>> rows{{"From", "largest heap", "collections"}};
    for (const ReplicaMemory& replica : std::span(report_.replicas).first(shown)) {
      rows.push_back({printable(replica.name),
                      replica.largest_heap == 0 ? "" : format_bytes(replica.largest_heap),
                      fmt::format("{:.1f}/s", replica.collections_per_s)});
    }
    const std::vector<std::string> lines = table_lines("lrr", rows);
    line("\n{}", style_.faint(lines.front()));
    for (const std::string& row : std::span(lines).subspan(1)) line("{}", row);
    if (shown < report_.replicas.size()) line("and {} more", report_.replicas.size() - shown);
  }

  void write_heap() {
    if (report_.heap.empty()) return;
    std::string trend;
    if (report_.jump) {
      trend = fmt::format(", after a jump of {} at {}", format_bytes(report_.jump->bytes),
                          moment(report_.jump->from));
    } else if (is_growing(report_)) {
      trend = ", growing " + per_second(report_.heap_growth_bytes_per_s);
      if (report_.full_collections == 0) trend += " (no full collection ran, so some may be garbage)";
    }
    line("\n{} {}{}", style_.strong("Heap after collections:"), format_bytes(report_.heap.back().last_bytes),
         trend);
    text_ += heap_chart(report_, style_);
  }

  // The functions that lead the whole recording's lists may have had no part in the jump, so after this
  // section no other is highlighted as the culprit.
  void write_jump_suspects() {
    std::vector<Entry> entries;
    entries.reserve(report_.jump_suspects.size());
    for (const JumpSuspect& each : report_.jump_suspects)
      entries.push_back(
          {{format_bytes(each.bytes), percent(each.share), ""}, each.stack, each.blamed, each.share});
    if (entries.empty()) {
      line("\nNo code stands out during the jump.");
    } else {
      write_section(report_.jump_suspects.front().is_sampled
                        ? "During the jump, more than usual was allocated by"
                        : "During the jump, the heap rose at collections set off by",
                    entries);
    }
    has_culprit_ = true;
  }

  [[nodiscard]] std::string moment(Nanos time) const {
    if (report_.start) return format_rfc3339(WallTime{static_cast<Nanos>(*report_.start) + time});
    return fmt::format("{}ms", std::max<Nanos>(time, 0) / kMillisecond);
  }

  [[nodiscard]] std::string main_type(const BytesRow& row) const {
    if (row.types.empty()) return "";
    const BytesRow::Type& type = row.types.front();
    const double share =
        static_cast<double>(type.bytes) / static_cast<double>(std::max<std::uint64_t>(row.bytes, 1));
    return shorten(printable(stacks_.text(type.name)), kTypeWidth) +
           (share < 0.95 ? " (" + percent(share) + ")" : "");
  }

  [[nodiscard]] Entry entry_of(const BytesRow& row) const {
    return {{format_bytes(row.bytes), percent(row.share), counted(row.samples, "sample")},
            row.stack,
            row.blamed,
            row.share,
            main_type(row)};
  }

  void write_retained(const MemoryOrigin& origin) {
    if (report_.retained.empty()) {
      if (view_.has_leaks && origin.followed_objects) {
        line("\n{} nothing that was sampled in this time outlived the collections after it.",
             style_.strong("Retained:"));
      }
      return;
    }
    std::vector<Entry> entries;
    for (const RetainedRow& row : report_.retained) {
      Entry& entry = entries.emplace_back(entry_of(row));
      if (row.freed_bytes > row.bytes / 10)
        entry.remark += ", and " + format_bytes(row.freed_bytes) + " more was freed late";
    }
    write_section("Still held, allocated by", entries);
  }

  void write_allocations() {
    std::vector<Entry> entries;
    entries.reserve(report_.allocations.size());
    for (const BytesRow& row : report_.allocations) entries.push_back(entry_of(row));
    if (report_.allocated_bytes == 0) return;
    std::string title = (report_.allocated_is_lower_bound ? "Allocated at least " : "Allocated ") +
                        format_bytes(report_.allocated_bytes);
    if (seconds() > 0 && !report_.has_many_heaps)
      title += " (" + per_second(static_cast<double>(report_.allocated_bytes) / seconds()) + ")";
    if (entries.empty()) line("\n{}", style_.strong(title));
    write_section(title + " by", entries);
  }

  void write_triggers() {
    std::vector<GcReason> reasons;
    for (const TriggerRow& row : report_.gc_triggers) {
      if (std::ranges::count(reasons, row.reason) == 0) reasons.push_back(row.reason);
    }
    for (const GcReason reason : reasons) {
      std::vector<Entry> entries;
      for (const TriggerRow& row : report_.gc_triggers) {
        if (row.reason != reason) continue;
        entries.push_back(
            {{with_commas(row.count), percent(row.share), "paused " + format_duration(row.pause)},
             row.stack,
             row.blamed,
             row.share});
      }
      write_section(trigger_title(reason), entries);
    }
  }

  void write_section(const std::string& title, std::span<const Entry> entries) {
    if (entries.empty()) return;
    std::size_t shown = view_.is_full ? entries.size() : std::min(entries.size(), kRowsShown);
    while (!view_.is_full && shown > 1 && entries[shown - 1].share < kLeastShareShown) --shown;
    line("\n{}", style_.strong(title));
    for (const Entry& entry : entries.first(shown)) {
      const std::string function = place(stacks_, entry.blamed);
      line("{} {}  {}  {}{}", pad_left(entry.figures[0], 9), pad_left(entry.figures[1], 4),
           style_.faint(pad_left(entry.figures[2], 14)), has_culprit_ ? function : style_.culprit(function),
           entry.remark.empty() ? "" : "  " + entry.remark);
      write_stack(entry.stack, entry.blamed);
      has_culprit_ = true;
    }
    if (shown < entries.size())
      line("{}", style_.faint(fmt::format("{:32}and {} more", "", with_commas(entries.size() - shown))));
  }

  void write_stack(StackId stack, StackId blamed) {
    const std::string indent(34, ' ');
    if (view_.is_full) {
      text_ += style_.faint(stack_lines(stacks_, stack, indent));
    } else if (const std::string around = surroundings(stacks_, stack, blamed);
               !around.empty() && with_surroundings_.insert(stack).second) {
      line("{}{}", indent, style_.faint(around));
    }
  }

  void write_next_steps() {
    std::vector<std::vector<std::string>> steps;
    const std::string& command = view_.command;
    if (report_.jump && !command.empty() && !report_.profile) {
      steps.push_back(
          {"What ran in the jump:", fmt::format("{} --since {} --until {}", command,
                                                moment(report_.jump->from), moment(report_.jump->until))});
    }

    if (!view_.is_full && (!report_.gc_triggers.empty() || !report_.allocations.empty() || report_.profile ||
                           report_.holders || !report_.goroutines.empty())) {
      steps.push_back({"Every row and stack:", command.empty()
                                                   ? "add --all, and --save FILE to keep the recording"
                                                   : command + " --all"});
    }
    if (!steps.empty()) text_ += '\n';
    for (const std::string& step : table_lines("ll", steps)) line("{}", step);
  }

  const MemoryReport& report_;
  const StackTable& stacks_;
  const MemoryView& view_;
  TextStyle style_;
  std::string text_;
  bool has_culprit_ = false;
  std::set<StackId> with_surroundings_;  // Stacks whose surroundings have already been printed.
};

}  // namespace

std::string memory_text(const MemoryReport& report, const MemoryOrigin& origin, const StackTable& stacks,
                        const MemoryView& view, TextStyle style) {
  return MemoryPage(report, stacks, view, style).write(origin);
}

}  // namespace longpole
