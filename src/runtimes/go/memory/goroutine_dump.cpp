#include "runtimes/go/memory/goroutine_dump.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "formats/pprof/goroutine_text.h"
#include "formats/pprof/limits.h"
#include "runtimes/go/symbols/code_owner.h"
#include "runtimes/go/symbols/known_waits.h"

namespace longpole::go {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kMostGroupsKept = 20;
constexpr std::array kFinalizerRunners{"runtime.runfinq"sv, "runtime.runFinalizers"sv,
                                       "runtime.runCleanups"sv};
constexpr std::array kProfileWriters{"runtime/pprof.writeGoroutine"sv, "runtime/pprof.writeRuntimeProfile"sv};

Kind kind_of_state(std::string_view state) {
  if (state.starts_with("chan ") || state.starts_with("select")) return Kind::channel;
  if (state.starts_with("sync.") || state == "semacquire") return Kind::lock;
  if (state == "IO wait") return Kind::network;
  if (state == "syscall") return Kind::syscall;
  return state == "sleep" ? Kind::sleep : Kind::other;
}

WaitOn wait_on_in(const std::vector<SpelledFrame>& stack, std::string_view state) {
  Kind kind = kind_of_state(state);
  WaitSigns signs;
  for (const SpelledFrame& frame : std::views::reverse(stack)) {
    signs = signs.with_callee(signs_of(frame.function, frame.owner), frame.owner);
    if (state.empty() && kind_of_wait_in(frame.function) != Kind::other)
      kind = kind_of_wait_in(frame.function);
  }
  return signs.wait_on(kind);
}

class DumpReader {
 public:
  explicit DumpReader(const pprof::Profile& profile) : profile_(profile) {
    for (const auto& [name, file] : profile.functions) {
      if (standard_folder_.empty())
        standard_folder_ = standard_folder_in(profile.strings[name], profile.strings[file]);
    }
  }

  [[nodiscard]] GoroutineGroup group_of(const pprof::Profile::Sample& sample) const {
    GoroutineGroup group{
        .count = static_cast<std::uint64_t>(std::clamp<std::int64_t>(sample.values.front(), 0, 1 << 30))};
    for (const std::uint32_t location : sample.locations) {
      for (const pprof::Profile::Line& line : profile_.locations[location].lines) {
        const pprof::Profile::Function& function = profile_.functions[line.function];
        group.stack.push_back(
            frame(profile_.strings[function.name], profile_.strings[function.file], line.number));
      }
    }
    const auto text = [&](std::string_view key) -> const std::string& {
      return profile_.strings[label(sample, key).text];
    };
    group.wait_on = wait_on_in(group.stack, text(pprof::kStateLabel));
    group.leaked = contains(text(pprof::kStateLabel), "(leaked)") ? group.count : 0;
    group.longest_wait =
        std::clamp<std::int64_t>(label(sample, pprof::kMinutesLabel).number, 0, 1 << 24) * 60 * kSecond;
    // The finalizer's goroutine has only the runtime's frames while it is idle.
    const bool is_finalizers =
        has_any(group, kFinalizerRunners) || text(pprof::kCreatorLabel) == "runtime.createfing";
    group.runs_finalizers = is_finalizers && std::ranges::any_of(group.stack, [](const SpelledFrame& each) {
                              return each.owner > Owner::runtime;
                            });
    if (!text(pprof::kCreatorLabel).empty()) {
      group.creator = {frame(text(pprof::kCreatorLabel), text(pprof::kCreatorFileLabel),
                             label(sample, pprof::kCreatorLineLabel).number)};
    } else if (const std::string_view holder = enclosing_function(entry_of(group)); !holder.empty()) {
      // A closure that a goroutine starts with is nearly always in the go statement itself.
      const auto entry = std::ranges::find(group.stack, entry_of(group), &SpelledFrame::function);
      group.creator = {frame(std::string(holder), entry->file, 0)};
    }
    return group;
  }

  static bool has_any(const GoroutineGroup& group, std::span<const std::string_view> functions) {
    return std::ranges::any_of(
        group.stack, [&](const SpelledFrame& each) { return starts_with_any(each.function, functions); });
  }

 private:
  [[nodiscard]] SpelledFrame frame(const std::string& function, const std::string& file,
                                   std::int64_t line) const {
    return {function, file, static_cast<std::uint32_t>(line), guess_owner(function, file, standard_folder_)};
  }

  [[nodiscard]] pprof::Profile::Label label(const pprof::Profile::Sample& sample,
                                            std::string_view key) const {
    // A binary profile's labels are the service's own, and may have any name.
    const auto found = std::ranges::find_if(sample.labels, [&](const auto& each) {
      return profile_.is_text && profile_.strings[each.key] == key;
    });
    return found == sample.labels.end() ? pprof::Profile::Label{} : *found;
  }

  const pprof::Profile& profile_;
  std::string_view standard_folder_;
};

std::string key_of(const GoroutineGroup& group) {
  std::string key = group.creator.empty() ? "" : group.creator.front().function;
  for (const SpelledFrame& frame : group.stack) key += '\n' + frame.function + std::to_string(frame.line);
  return key;
}

// With its key, which has the names again.
std::uint64_t bytes_in(const GoroutineGroup& group) {
  std::uint64_t bytes = 2 * sizeof group + group.stack.capacity() * sizeof(SpelledFrame);
  for (const SpelledFrame& frame : group.stack) bytes += 2 * frame.function.size() + frame.file.size();
  return bytes;
}

void check_bytes_in_groups(std::uint64_t bytes) {
  if (bytes <= pprof::kMaxSpelledBytes) return;
  throw Error(fmt::format("the goroutines are past longpole's limit of {} MB for different stacks",
                          pprof::kMaxSpelledBytes / 1'000'000),
              "Rank them with: longpole profile FILE");
}

}  // namespace

std::optional<GoroutineDump> read_goroutine_dump(const pprof::Profile& profile) {
  const std::string& type = profile.type_name(0);
  if (type != "goroutine" && type != "goroutineleak") return std::nullopt;
  GoroutineDump dump{WallTime{std::clamp<Nanos>(profile.time_ns, 0, kForever / 2)}};
  const DumpReader reader(profile);
  // A service's labels can split one stack into a sample for each goroutine.
  std::map<std::string, std::size_t> known;
  std::uint64_t bytes = 0;
  for (const pprof::Profile::Sample& sample : profile.samples) {
    GoroutineGroup group = reader.group_of(sample);
    if (DumpReader::has_any(group, kProfileWriters)) continue;
    if (type == "goroutineleak") group.leaked = group.count;
    dump.total += group.count;
    const auto [entry, is_new] = known.try_emplace(key_of(group), dump.groups.size());
    if (is_new) {
      check_bytes_in_groups(bytes += bytes_in(group));
      dump.groups.push_back(std::move(group));
      continue;
    }
    GoroutineGroup& same = dump.groups[entry->second];
    same.count += group.count;
    same.leaked += group.leaked;
    same.longest_wait = std::max(same.longest_wait, group.longest_wait);
  }
  std::ranges::stable_sort(dump.groups, std::greater{}, &GoroutineGroup::count);
  return dump;
}

void keep_largest_groups(GoroutineDump& dump) {
  std::size_t rank = 0;
  std::erase_if(dump.groups, [&](const GoroutineGroup& group) {
    return rank++ >= kMostGroupsKept && !group.runs_finalizers;
  });
}

void mark_leaked(GoroutineDump& dump, const GoroutineDump& leaked) {
  for (const GoroutineGroup& proved : leaked.groups) {
    const auto same = std::ranges::find(dump.groups, key_of(proved), key_of);
    if (same != dump.groups.end()) same->leaked = std::min(proved.count, same->count);
    if (same == dump.groups.end()) dump.groups.push_back(proved);
  }
}

std::string_view entry_of(const GoroutineGroup& group) {
  for (const SpelledFrame& frame : std::views::reverse(group.stack)) {
    if (frame.function != "runtime.goexit") return frame.function;
  }
  return {};
}

}  // namespace longpole::go
