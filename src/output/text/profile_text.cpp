#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "model/profile_type.h"
#include "output/profile_output.h"
#include "output/text/amounts.h"

namespace longpole {
namespace {

constexpr std::size_t kUsualTop = 20;
constexpr std::size_t kMaxBlamed = 3;
constexpr double kLeastBlamedShare = 0.02;

class ProfileWriter {
 public:
  ProfileWriter(const Profile& profile, const StackTable& stacks, const ProfileView& view, TextStyle style)
      : profile_(profile), stacks_(stacks), view_(view), style_(style), is_split_(profile.has_kinds()) {
    // In the difference of two heap profiles, values have both signs.
    for (const Profile::Row& row : profile.rows) magnitude_ += std::abs(static_cast<double>(row.value));
  }

  [[nodiscard]] std::string write() const {
    if (profile_.rows.empty()) return fmt::format("{}\n{}\n", heading(), view_.if_empty) + other_types();
    return heading() + by_kind() + '\n' + blamed() + (view_.as_tree ? tree() : table()) + advice();
  }

 private:
  [[nodiscard]] std::string amount(std::int64_t value) const {
    return format_amount(static_cast<double>(value), profile_.unit);
  }
  [[nodiscard]] double share_of(std::int64_t value) const { return static_cast<double>(value) / magnitude_; }
  [[nodiscard]] std::string share(std::int64_t value) const {
    return fmt::format("{:.1f}%", 100 * share_of(value));
  }

  [[nodiscard]] std::string heading() const {
    std::string text = fmt::format(
        "{}: {}, {}{}", style_.strong(printable(view_.source)), printable(profile_.type),
        profile_.measure == Measure::change ? "changed by " : "", style_.strong(amount(profile_.total())));
    if (view_.unfiltered_total) text += fmt::format(" of {} before filters", amount(*view_.unfiltered_total));
    if (view_.requests) text += " on the paths of " + counted(*view_.requests, "request");
    if (view_.endpoint) text += " to " + printable(*view_.endpoint);
    if (profile_.duration > 0) {
      text += " in " + format_duration(profile_.duration);
    } else if (profile_.measure == Measure::since_start && profile_.type.starts_with("alloc_")) {
      text += " since the process started";
    }
    if (profile_.type == name_of(ProfileType::cpu) && profile_.unit == kNanoseconds &&
        profile_.duration > 0) {
      text += fmt::format(" ({:.2g} cores)", magnitude_ / static_cast<double>(profile_.duration));
    }
    if (profile_.unit != kCount && profile_.count() > 0 && !is_split_) {
      const bool is_sampled = profile_.type == name_of(ProfileType::cpu) || profile_.unit == kBytes;
      text += fmt::format(", from {}", counted(profile_.count(), is_sampled ? "sample" : "event"));
    }
    return text + '\n';
  }

  [[nodiscard]] std::string by_kind() const {
    if (!is_split_) return "";
    std::map<Kind, std::int64_t> sums;
    for (const Profile::Row& row : profile_.rows) {
      const Kind kind = row.kind.value_or(Kind::other);
      if (!is_on_cpu(kind)) sums[kind] = bounded_sum(sums[kind], row.value);
    }
    std::vector<std::pair<Kind, std::int64_t>> kinds(sums.begin(), sums.end());
    std::ranges::stable_sort(kinds, {}, [](const auto& each) { return -each.second; });
    const std::int64_t on_cpu = profile_.total_on_cpu();
    const std::int64_t off_cpu = profile_.total() - on_cpu;
    std::string text = fmt::format("On CPU {} ({}), off CPU {} ({})", amount(on_cpu), share(on_cpu),
                                   amount(off_cpu), share(off_cpu));
    const char* separator = ": ";
    for (const auto& [kind, sum] : kinds)
      text += fmt::format("{}{} {}", std::exchange(separator, ", "), name_of(kind), amount(sum));
    return text + '\n';
  }

  // Lists the user's code first, since the table's top rows are mostly runtime code that they cannot change.
  [[nodiscard]] std::string blamed() const {
    std::vector<std::vector<std::string>> rows;
    for (const ProfileEntry& entry : blamed_entries(profile_, stacks_)) {
      if (rows.size() == kMaxBlamed || std::abs(share_of(entry.flat)) < kLeastBlamedShare) break;
      if (stacks_.owner(entry.frame) < Owner::dependency) continue;
      rows.push_back({amount(entry.flat), share(entry.flat), short_function(stacks_.name(entry.frame))});
    }
    if (rows.empty()) return "";
    std::string text = "Your code, with the library calls that it makes:\n";
    for (const std::string& line : table_lines("rrl", rows)) text += "  " + style_.strong(line) + '\n';
    return text + '\n';
  }

  [[nodiscard]] std::vector<std::string> cells(const ProfileEntry& entry, const std::string& indent) const {
    std::vector<std::string> row{amount(entry.flat), share(entry.flat), amount(entry.cum), share(entry.cum)};
    if (is_split_) row.insert(row.end(), {amount(entry.cum_on_cpu), amount(entry.cum - entry.cum_on_cpu)});
    row.push_back(indent + (view_.granularity == Granularity::lines
                                ? place(stacks_, entry.frame)
                                : short_function(function_label(stacks_, entry.frame))));
    return row;
  }

  [[nodiscard]] std::string lines_of(std::vector<std::vector<std::string>> rows) const {
    std::vector<std::string> header{"flat", "", "cum", ""};
    if (is_split_) header.insert(header.end(), {"on CPU", "off CPU"});
    const std::string alignment = std::string(header.size(), 'r') + 'l';
    header.emplace_back("function");
    rows.insert(rows.begin(), header);
    std::string text;
    for (const std::string& line : table_lines(alignment, rows))
      text += (text.empty() ? style_.faint(line) : line) + '\n';
    return text;
  }

  [[nodiscard]] std::string table() const {
    const std::size_t top = view_.top.value_or(kUsualTop);
    const std::vector<ProfileEntry> entries =
        profile_entries(profile_, stacks_, view_.order, view_.granularity, top);
    std::vector<std::vector<std::string>> rows;
    for (const ProfileEntry& entry : entries) {
      if (rows.size() < top) rows.push_back(cells(entry, ""));
    }
    const std::size_t more = entries.size() - rows.size();
    return lines_of(std::move(rows)) +
           (more == 0 ? ""
                      : style_.faint(fmt::format("and {} more; --top shows them", with_commas(more))) + '\n');
  }

  // A chain of single calls is not indented, so that deep stacks fit a terminal.
  [[nodiscard]] std::string tree() const {
    std::vector<std::vector<std::string>> rows;
    std::vector<std::size_t> levels;
    for (const TreeNode& node : profile_tree(profile_, stacks_, view_.granularity, kLeastTreeShare)) {
      if (view_.top && rows.size() == *view_.top) break;
      levels.resize(node.depth);
      const bool is_branch = levels.empty() || !node.is_only_child;
      levels.push_back(levels.empty() ? 0 : levels.back() + (is_branch ? 1 : 0));
      rows.push_back(cells(node.entry, std::string(2 * levels.back(), ' ') + (is_branch ? "▸ " : "  ")));
    }
    return lines_of(std::move(rows)) +
           style_.faint(
               fmt::format("Each line calls the next, unless that starts a branch (▸). Calls under {} are "
                           "left out.",
                           percent(kLeastTreeShare))) +
           '\n';
  }

  [[nodiscard]] std::string advice() const {
    std::string text = "\n";
    if (profile_.type == name_of(ProfileType::cpu) || profile_.type == "samples") {
      text +=
          "A CPU profile does not see waiting. For why requests are slow: longpole latency, on a trace or "
          "the service.\n";
    } else if (profile_.unit == kNanoseconds && !view_.requests) {
      text +=
          "Idle waiting counts here too. For the waits that make requests slow: longpole latency, on a "
          "trace or the service.\n";
    }
    text += other_types();
    return text.size() > 1 ? text : "";
  }

  [[nodiscard]] std::string other_types() const {
    std::vector<std::string> others;
    for (const std::string& type : view_.types) {
      if (type != profile_.type) others.push_back(shell_word(type));
    }
    return others.empty() ? "" : fmt::format("Other values of --type: {}\n", fmt::join(others, ", "));
  }

  const Profile& profile_;
  const StackTable& stacks_;
  const ProfileView& view_;
  TextStyle style_;
  bool is_split_;
  double magnitude_ = 0;
};

}  // namespace

std::string profile_text(const Profile& profile, const StackTable& stacks, const ProfileView& view,
                         TextStyle style) {
  return ProfileWriter(profile, stacks, view, style).write();
}

}  // namespace longpole
