#include "output/words/memory_finding_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/blame/blame.h"
#include "analysis/footprint/memory_finding.h"
#include "base/size.h"
#include "base/text.h"
#include "output/text/text_style.h"
#include "output/words/footprint_words.h"
#include "output/words/memory_words.h"

namespace longpole {
namespace {

using Basis = MemoryFinding::Basis;
using Gap = MemoryFinding::Gap;

constexpr Nanos kLongestForecast = Nanos{30} * 24 * 3600 * kSecond;

class MemoryWording {
 public:
  MemoryWording(const MemoryReport& report, const MemoryOrigin& origin, const StackTable& stacks)
      : report_(report),
        origin_(origin),
        stacks_(stacks),
        finding_(report.finding),
        counts_(report.counts),
        process_(report.process.value_or(ProcessMemory{})) {}

  [[nodiscard]] WordedMemoryFinding word() const {
    switch (finding_.basis) {
      case Basis::holder: return holder(report_.holders.value());
      case Basis::heap_growth: return heap_growth();
      case Basis::goroutines: return goroutines();
      case Basis::native: return native();
      case Basis::finalizers: return finalizers();
      case Basis::limit: return limit();
      case Basis::spike: return spike(report_.jump.value());
      case Basis::churn: return churn();
      case Basis::steady: return steady();
      case Basis::unknown: break;
    }
    return unknown();
  }

 private:
  [[nodiscard]] bool has_code() const { return finding_.blamed != StackId::none; }
  [[nodiscard]] std::string code() const { return place(stacks_, finding_.blamed); }
  [[nodiscard]] std::string function() const { return short_function(stacks_.name(finding_.blamed)); }
  [[nodiscard]] std::string code_in_context() const {
    return code() + entry_clause(finding_.stack, finding_.blamed, stacks_, *report_.runtime);
  }

  [[nodiscard]] std::string command(std::string_view flags, std::string_view name = "memory") const {
    return fmt::format("longpole {} {} {}", name, origin_.pid.empty() ? report_.runtime->target : origin_.pid,
                       flags);
  }

  [[nodiscard]] std::string find_holder() const {
    return report_.runtime->has_heap_graph
               ? "To see what holds it, which pauses the service for a moment: " + command("--holders")
               : "To see whose objects stay: " + command("--leaks --force-gc --duration 1m");
  }

  [[nodiscard]] double rate() const {
    const bool has_own_figure = finding_.basis != Basis::native && finding_.basis != Basis::goroutines &&
                                report_.heap_growth_bytes_per_s > 0;
    return has_own_figure ? report_.heap_growth_bytes_per_s : finding_.rise.value_or(Rise{}).per_second();
  }

  [[nodiscard]] std::string forecast() const {
    const double seconds = static_cast<double>(process_.limit - std::min(process_.limit, process_.bytes)) /
                           std::max(rate(), 1.0);
    if (process_.limit == 0 || rate() <= 0 || seconds > in_seconds(kLongestForecast)) return "";
    return fmt::format(" At this rate the process reaches its limit of {} in {}.",
                       format_bytes(process_.limit), format_duration(static_cast<Nanos>(seconds) * kSecond));
  }

  // It says where the memory is, if that is not where the rest of the answer looks.
  [[nodiscard]] std::string largest_part() const {
    using enum MemoryPart;
    for (const MemoryPart part : {stacks, native, free_heap}) {
      const std::uint64_t bytes = process_.part(part).bytes;
      if (bytes <= process_.bytes / 2) continue;
      const bool has_goroutines = part == stacks && !report_.goroutines.empty();
      return fmt::format(
          " Most of it, {}, is {}{}.", format_bytes(bytes), part_in_words(part, report_),
          has_goroutines ? ": " + goroutines_in_words(report_.goroutines.front(), stacks_) : "");
    }
    return "";
  }

  [[nodiscard]] WordedMemoryFinding holder(const HeapHolders& holders) const {
    const HolderRow& top = holders.rows.front();
    std::string text = fmt::format(
        "{} keeps {}, {} of the live heap{}.", short_type(top.name), format_bytes(top.bytes),
        percent(top.share),
        top.item ? fmt::format(", in {} {}", with_commas(top.item->objects), short_type(top.item->name)) +
                       (top.item->objects == 1 ? " object" : " objects")
                 : "");
    if (top.is_shared) text += " Something else refers to most of that too.";
    std::string next = "Put a bound on what it holds, or remove entries when they are done with.";
    if (top.is_event)
      next = "It holds them through an event or a callback. Unsubscribe each when it is done with.";
    if (top.is_queue)
      next = "They wait in a queue. Give it a bound, and find out why its reader falls behind.";
    if (holders.earlier_bytes)
      return {text + fmt::format(" It gained {} between the two graphs.",
                                 format_bytes(static_cast<std::uint64_t>(top.grown_bytes))),
              next};
    if (finding_.rise)
      return {text + fmt::format(" The heap grows by {}.", per_second(rate())) + forecast(), next};
    return {text + " One graph cannot show whether that grows.",
            "Compare with a later graph to see whether it is a leak. " +
                (top.is_event || top.is_queue ? next : "If so, p" + next.substr(1))};
  }

  [[nodiscard]] WordedMemoryFinding heap_growth() const {
    const Rise rise = finding_.rise.value_or(Rise{});
    const std::uint64_t size = report_.profile && report_.profile->in_use_bytes > 0
                                   ? report_.profile->in_use_bytes
                                   : live_heap_of(report_);
    std::string text =
        finding_.gap == Gap::two_moments
            ? fmt::format("The live heap grew by {} in {}",
                          format_bytes(static_cast<std::uint64_t>(rise.size)), format_duration(rise.span))
            : "The heap grows by " + per_second(rate());
    text += size > 0 ? fmt::format(", to {}.", format_bytes(size)) : ".";
    if (has_code())
      text += fmt::format(" {} allocated {} of what stays.",
                          code_in_context() + (code_in_context() == code() ? "" : ","),
                          report_.retained.empty() && !report_.profile ? "most" : percent(finding_.share));
    if (finding_.gap == Gap::two_moments) text += " Two readings cannot rule out a warm-up.";
    if (finding_.gap == Gap::no_full_collection)
      text += " No full collection has run, so some of that may be garbage.";
    if (!report_.goroutines.empty() && report_.goroutines.front().is_growing)
      text += " Also, " + goroutines_in_words(report_.goroutines.front(), stacks_) + ".";
    if (is_fighting_limit(report_)) text += " The collector is already fighting " + limit_in_words() + ".";
    const bool is_enough = has_code() && !report_.runtime->has_heap_graph;
    return {text + forecast(),
            is_enough ? fmt::format("Find where the objects from {} are kept, such as a map, a slice or a "
                                    "channel, and bound it or remove them when they are done with. A small "
                                    "slice or substring keeps all of its array.",
                                    function())
                      : find_holder()};
  }

  [[nodiscard]] WordedMemoryFinding goroutines() const {
    const auto row = std::ranges::find_if(report_.goroutines, [&](const GoroutineRow& each) {
      return each.stack == finding_.stack || each.creator == finding_.stack;
    });
    std::string text = goroutines_in_words(*row, stacks_) + ".";
    if (row->leaked > 0)
      text +=
          fmt::format(" The runtime has proved that nothing can wake {} of them.", with_commas(row->leaked));
    if (process_.has_parts)
      text +=
          " All stacks together take " + format_bytes(process_.part(MemoryPart::stacks).bytes) +
          (finding_.rise ? ", and grow by " + per_second(process_.part(MemoryPart::stacks).bytes_per_s) + "."
                         : ".");
    if (finding_.gap == Gap::one_moment)
      text += " One dump cannot show whether they are leaked or only busy.";
    std::string next = fmt::format(
        "Make sure that each can end: give the wait in {} a way out, such as a context or a timeout{}.",
        function(),
        row->wait_on == WaitOn::channel ? ", close the channel when it is done with, or give it a buffer"
                                        : "");
    if (contains(stacks_.name(row->blamed), "net/http.(*persistConn)")) {
      next = fmt::format(
          "These belong to HTTP connections that stay open. {}lose the body of each response, and share one "
          "Transport.",
          row->creator == finding_.stack ? "In " + function() + ", c" : "C");
    } else if (!row->is_growing && finding_.rise) {
      next = fmt::format(
          "Their stacks are deep: limit the recursion or the large local variables on the way to {}.",
          function());
    }
    return {text + forecast(), next};
  }

  [[nodiscard]] WordedMemoryFinding native() const {
    const auto is_rise = [this](const std::optional<Rise>& rise) {
      return rise && finding_.rise && rise->size == finding_.rise->size;
    };
    const auto grows = [this](MemoryPart part) {
      return fmt::format("{}, to {}", per_second(process_.part(part).bytes_per_s),
                         format_bytes(process_.part(part).bytes));
    };
    const std::string by = has_code() ? " by " + code_in_context() : "";
    if (is_rise(process_.stacks_rise)) {
      return {fmt::format("Threads' stacks grow by {}: the process has {}, of which {} are new{}.",
                          grows(MemoryPart::stacks), counted(counts_.threads, "thread"),
                          with_commas(counts_.threads_gained), has_code() ? ", started" + by : "") +
                  forecast(),
              "Make each thread end, or use tasks or a fixed set of workers. To see where they wait: " +
                  command("--type wall", "profile")};
    }
    if (is_rise(process_.files_rise)) {
      const std::string mostly = process_.growing_file.empty() ? ""
                                                               : " Most of the new mappings are of " +
                                                                     printable(process_.growing_file) + ".";
      return {fmt::format("Mapped files and shared memory grow by {}.", grows(MemoryPart::files)) + mostly +
                  forecast(),
              "Look for mappings that are never closed; pmap -x lists them. The kernel can drop a file's "
              "pages when memory is short, but not shared memory's."};
    }
    if (!process_.is_rss) {
      return {fmt::format("The highest RSS of the process grows by {} beyond what its runtime holds, to {}.",
                          per_second(rate()), format_bytes(process_.peak)),
              std::string(report_.runtime->native_causes)};
    }
    const double rate_outside =
        process_.part(MemoryPart::native).bytes_per_s + process_.part(MemoryPart::runtime).bytes_per_s;
    std::string text = fmt::format(
        "Native memory, outside the {} heap, grows by {}, to {} of an RSS of {}.", report_.runtime->label,
        per_second(rate_outside),
        format_bytes(process_.part(MemoryPart::native).bytes + process_.part(MemoryPart::runtime).bytes),
        format_bytes(process_.bytes));
    if (is_loading_assemblies(counts_)) {
      return {text +
                  fmt::format(" {} were loaded meanwhile{}.",
                              with_commas(counts_.assemblies_loaded) + " assemblies", by) +
                  forecast(),
              "A loaded assembly is never freed. Keep and reuse whatever generates or loads them, such as an "
              "XmlSerializer or a compiled script."};
    }
    return {text + " " + runtime_counts_in_words(counts_) + forecast(),
            std::string(report_.runtime->native_causes)};
  }

  [[nodiscard]] WordedMemoryFinding finalizers() const {
    std::string text = has_code() ? fmt::format("The finalizer {} is stuck or too slow", code())
                                  : "A finalizer is stuck or too slow";
    if (const StackId inner = frame_to_blame(finding_.stack, stacks_);
        has_code() && stacks_.function(inner) != stacks_.function(finding_.blamed))
      text += " in " + place(stacks_, inner);
    text += ", so objects that have a finalizer are not freed.";
    if (counts_.finalizers_waiting > 0)
      text += fmt::format(" At least {} wait.", with_commas(counts_.finalizers_waiting));
    if (report_.holders && report_.holders->rows.front().is_finalizer_queue) {
      const HolderRow& queue = report_.holders->rows.front();
      text += fmt::format(" The queue keeps {}{}.", format_bytes(queue.bytes),
                          queue.item ? ", in " + printable(queue.item->name) + " objects" : "");
    }
    if (finding_.rise) text += " The heap grows by " + per_second(rate()) + ".";
    return {text + forecast(),
            has_code()
                ? fmt::format(
                      "Take the wait or the slow work out of {}, and release the object explicitly instead.",
                      function())
                : "To see where the finalizer's thread is: " + command("--type wall", "profile")};
  }

  [[nodiscard]] std::string limit_in_words() const {
    const std::string_view setting = report_.runtime->heap_limit_setting;
    if (counts_.heap_limit > 0) return fmt::format("{}, {}", setting, format_bytes(counts_.heap_limit));
    if (!report_.runtime->paces_by_growth) return "a lack of memory";
    return fmt::format("{}{} (or a very low GOGC)", setting,
                       process_.has_parts ? ", about " + format_bytes(process_.bytes -
                                                                      process_.part(MemoryPart::files).bytes)
                                          : "");
  }

  [[nodiscard]] std::string collector_load() const {
    std::string text = fmt::format("{} in {}", counted(report_.collections, "collection"),
                                   format_duration(report_.recorded));
    if (!report_.runtime->paces_by_growth)
      text += fmt::format(", {} of them full,", with_commas(report_.full_collections));
    return text + fmt::format(" took {}{} of the time", report_.profile ? "about " : "",
                              percent(report_.collector_share));
  }

  [[nodiscard]] WordedMemoryFinding limit() const {
    std::string text = fmt::format("The collector is fighting {}: the live heap is {}, and {}.",
                                   limit_in_words(), format_bytes(live_heap_of(report_)), collector_load());
    if (has_code())
      text += fmt::format(" {} allocated {} of what is alive.", code(), percent(finding_.share));
    return {text, fmt::format("Raise {} to well above the live heap, or keep less.{}",
                              report_.runtime->heap_limit_setting,
                              report_.runtime->has_heap_graph
                                  ? " It follows the container's limit unless it is set. " + find_holder()
                                  : "")};
  }

  [[nodiscard]] WordedMemoryFinding spike(const HeapJump& jump) const {
    std::string text = fmt::format("Memory jumped by {} within {}", format_bytes(jump.bytes),
                                   format_duration(jump.until - jump.from));
    if (report_.start)
      text += ", at " + time_of_day(WallTime{static_cast<Nanos>(*report_.start) + jump.from}) + " UTC";
    if (jump.times > 1) text += fmt::format(", the largest of {} such jumps", jump.times);
    text += jump.fell_back ? ", and came down again." : ".";
    if (!has_code())
      return {text + " No code stands out during it.",
              "To catch the next one: " + command("--log gc.log", "watch")};
    const bool is_sampled = report_.jump_suspects.front().is_sampled;
    return {text + fmt::format(" {} {}.",
                               is_sampled ? "Most of that was allocated by"
                                          : "The heap rose at collections set off by",
                               code_in_context()),
            fmt::format("Make {} work in smaller pieces or stream its data, or limit how many run at once.",
                        function())};
  }

  [[nodiscard]] WordedMemoryFinding churn() const {
    const std::string text =
        fmt::format("The collector is busy{}: {}.", finding_.gap == Gap::none ? ", though nothing grows" : "",
                    collector_load());
    if (!has_code())
      return {text + " Most were forced.", "To see who forces them: " + command("--duration 10s", "watch")};
    const auto row = std::ranges::max_element(report_.gc_triggers, {}, &TriggerRow::full_count);
    const bool is_trigger =
        row != report_.gc_triggers.end() && row->stack == finding_.stack && row->share == finding_.share;
    if (is_trigger && row->reason == GcReason::induced)
      return {text + fmt::format(" {} were forced by {}.", with_commas(row->count), code_in_context()),
              fmt::format("Remove the call that forces them from {}.", function())};
    if (is_trigger && row->reason == GcReason::large_allocation) {
      return {
          text + fmt::format(" {} were set off by large objects from {}.", with_commas(row->count),
                             code_in_context()),
          fmt::format("In {}, reuse the large buffers (ArrayPool), or stream in pieces under 85,000 bytes.",
                      function())};
    }
    const bool is_paced_tightly = counts_.heap_percent > 0 && counts_.heap_percent < 100;
    return {text + " " + allocator(),
            fmt::format("Make {} allocate less, or reuse its buffers.{}", function(),
                        is_paced_tightly ? fmt::format(" GOGC is only {}.", counts_.heap_percent) : "")};
  }

  [[nodiscard]] std::string allocator() const {
    if (report_.allocations.empty())
      return fmt::format("{} of the collections were set off by {}.", percent(finding_.share),
                         code_in_context());
    const Nanos window = report_.profile ? report_.profile->window : report_.recorded;
    return fmt::format(
        "{} of the {} is allocated by {}.", percent(finding_.share),
        per_second(static_cast<double>(report_.allocated_bytes) / std::max(in_seconds(window), 1e-3)),
        code_in_context());
  }

  [[nodiscard]] bool has_levelled_off() const {
    return process_.is_slower_of_late_than(process_.bytes_per_s) &&
           process_.bytes_per_s * in_seconds(process_.span) > static_cast<double>(process_.bytes) / 10;
  }

  [[nodiscard]] WordedMemoryFinding steady() const {
    if (report_.holders && report_.holders->earlier_bytes) {
      return {
          fmt::format("No holder grew between the two graphs: the live heap went from {} to {}.",
                      format_bytes(*report_.holders->earlier_bytes), format_bytes(report_.holders->bytes)),
          "Check that the earlier graph was given first. If the process grows all the same: " +
              command("--duration 1m")};
    }
    const std::string span = format_duration(std::max(report_.recorded, process_.span));
    std::string text = process_.whole_rise  ? "Nothing but garbage grew in " + span
                       : has_levelled_off() ? fmt::format("Memory rose and then levelled off within {}", span)
                                            : "Nothing grew in " + span;
    if (report_.process)
      text += fmt::format(": {} {}", process_.is_rss ? "the RSS is" : "the runtime holds",
                          format_bytes(process_.bytes));
    text += (report_.process && process_.is_rss ? "."
             : report_.process                  ? ". Native memory is not seen."
                                                : " on the heap. Memory outside it is not seen.") +
            largest_part();
    if (report_.holders)
      text += fmt::format(" Only {} of the heap is alive.", format_bytes(report_.holders->bytes));
    if (has_code()) text += " " + allocator() + " That is freed again, so it is no leak.";
    return {text, "For a slow leak or a rare spike, watch for longer: " + command("--duration 10m")};
  }

  [[nodiscard]] WordedMemoryFinding unknown() const {
    const std::string longer = "Watch for longer: " + command("--duration 2m");
    const std::string rose =
        process_.bytes_per_s > 0 && process_.whole_rise
            ? fmt::format("{} rose by {} in {}. ", process_.is_rss ? "The RSS" : "What the runtime holds",
                          format_bytes(static_cast<std::uint64_t>(process_.whole_rise->size)),
                          format_duration(process_.whole_rise->span))
            : "";
    switch (finding_.gap) {
      case Gap::many_processes:
        return {"These recordings are of several processes, which have no one trend.",
                "Give the files of one replica."};
      case Gap::partial_graph:
        return {"The heap graph is not whole, so it cannot say what holds the memory.",
                "Take it again: " + command("--holders")};
      case Gap::two_moments:
        return {"No group of goroutines grew between the dumps, and a dump shows no other memory.",
                "Ask the running service: " + command("--duration 1m")};
      case Gap::few_collections:
        return {
            rose +
                fmt::format("{} ran, which cannot tell a leak from garbage that is yet to be collected.",
                            report_.collections == 0 ? "No collection"
                                                     : "Only " + counted(report_.collections, "collection")) +
                largest_part(),
            report_.process ? find_holder() : "Ask the running service: " + command("--duration 1m")};
      case Gap::no_full_collection:
        return {
            "The heap rose, but no full collection ran and the process has been larger before, so this may "
            "be garbage.",
            find_holder()};
      case Gap::old_garbage:
        return {"The heap rose, but full collections free about as much, so this may be garbage.", longer};
      case Gap::slight_growth:
        return {rose + "That does not yet tell a slow leak from a warm-up." + largest_part(), longer};
      case Gap::too_short:
        return {
            fmt::format("{} is too short to show whether memory grows.", format_duration(report_.recorded)),
            longer};
      case Gap::none:
      case Gap::one_moment: break;
    }
    std::string text = "One moment cannot show whether memory grows.";
    if (report_.profile && !report_.profile->in_use.empty()) {
      const BytesRow& row = report_.profile->in_use.front();
      text += fmt::format(" {} allocated {} of the {} in use.", place(stacks_, row.blamed),
                          percent(row.share), format_bytes(report_.profile->in_use_bytes));
    } else if (!report_.goroutines.empty()) {
      text += " " + goroutines_in_words(report_.goroutines.front(), stacks_) + ".";
    }
    return {text, "Give an earlier or a later one beside it, or ask the running service: " +
                      command("--duration 1m")};
  }

  const MemoryReport& report_;
  const MemoryOrigin& origin_;
  const StackTable& stacks_;
  const MemoryFinding& finding_;
  const RuntimeCounts& counts_;
  ProcessMemory process_;
};

}  // namespace

WordedMemoryFinding word_memory_finding(const MemoryReport& report, const MemoryOrigin& origin,
                                        const StackTable& stacks) {
  return MemoryWording(report, origin, stacks).word();
}

}  // namespace longpole
