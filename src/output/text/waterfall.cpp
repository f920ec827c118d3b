#include "output/text/waterfall.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "analysis/blame/blame.h"
#include "analysis/ranking_thresholds.h"
#include "base/text.h"
#include "output/text/callee_steps.h"
#include "output/words/chain_words.h"

namespace longpole {
namespace {

constexpr std::size_t kNarrowestBar = 8;
constexpr std::size_t kWidestBar = 24;
// The width for the times and a few words. The bar gets the rest of the line.
constexpr std::size_t kWidthBesideBar = 68;
constexpr std::size_t kColumnWidth = 9;
// These are percentages of the request's duration.
constexpr Nanos kShortStep = 1;
constexpr Nanos kLongStep = 5;
constexpr std::size_t kTotalsShown = 4;
constexpr std::size_t kAnnotationsShown = 40;
constexpr std::size_t kMessageWidth = 120;

// Neighbouring segments with the same kind and function.
struct Step {
  Nanos start = 0;
  Nanos end = 0;
  Kind kind = Kind::other;
  StackId frame{};
  const Segment* longest = nullptr;
  std::uint32_t calls = 0;
  bool is_loop = false;  // It stands for many calls, and the short steps between them.
};

class Waterfall {
 public:
  Waterfall(const RequestDetail& detail, const StackTable& stacks, const RuntimeTraits& runtime,
            bool every_step, TextStyle style)
      : whole_(detail),
        detail_(as_caller_sees(detail)),
        request_(detail.request),
        stacks_(stacks),
        runtime_(runtime),
        every_step_(every_step),
        style_(style) {}

  std::string draw() {
    text_ = fmt::format("Request {}  {}  {} {}, starting {} into the trace\n\n", request_.id.to_string(),
                        style_.strong(printable(detail_.endpoint)),
                        request_.is_unfinished ? "is still running after" : "took",
                        style_.strong(format_duration(request_.duration())), format_duration(request_.start));
    if (const RequestLabels& labels = detail_.labels; !labels.url_path.empty()) {
      text_.insert(text_.size() - 1,
                   style_.faint(printable(labels.url_path) +
                                (labels.trace_id.empty() ? "" : "  trace id " + printable(labels.trace_id))) +
                       '\n');
    }
    const std::vector<Step> steps = find_steps(detail_);
    draw_heading("Critical path");
    draw_steps(every_step_ ? steps : bridged(with_loops_folded(steps)));
    draw_annotations();
    draw_totals(find_steps(whole_));
    if (has_left_out_)
      text_ +=
          style_.faint(runtime_.has_annotations ? "\n--all shows every step, region and log, with stacks."
                                                : "\n--all shows every step, with stacks.") +
          '\n';
    return std::move(text_);
  }

 private:
  [[nodiscard]] std::vector<Step> find_steps(const RequestDetail& detail) const {
    std::vector<Step> steps;
    for (const Segment& segment : detail.path.segments) {
      const Kind kind = kind_of(detail.path.chain(segment));
      const StackId frame = detail.blamed[&segment - detail.path.segments.data()];
      if (steps.empty() || steps.back().kind != kind ||
          detail.path.chain(*steps.back().longest).back().callee !=
              detail.path.chain(segment).back().callee ||
          detail.path.chain(*steps.back().longest).back().service !=
              detail.path.chain(segment).back().service ||
          stacks_.enclosing(steps.back().frame) != stacks_.enclosing(frame)) {
        steps.push_back({segment.start, segment.end, kind, frame, &segment});
      }
      Step& step = steps.back();
      step.end = segment.end;
      step.calls += segment.calls;
      if (segment.duration() > step.longest->duration())
        step = {step.start, step.end, kind, frame, &segment, step.calls};
    }
    return steps;
  }

  [[nodiscard]] WaitOn wait_on_in(const Step& step) const {
    return wait_on_of(detail_.path.chain(*step.longest), stacks_);
  }

  // The steps from a function's first call to its last are one row, if they are many and mostly its own.
  [[nodiscard]] std::vector<Step> with_loops_folded(const std::vector<Step>& steps) const {
    struct Loop {
      Step whole;
      std::size_t last = 0;
      Nanos own_time = 0;
    };
    std::map<TextId, Loop> loops;
    for (const Step& step : steps) {
      Loop& loop = loops.try_emplace(stacks_.enclosing(step.frame), Loop{step}).first->second;
      const Step& main = step.longest->duration() > loop.whole.longest->duration() ? step : loop.whole;
      const std::uint32_t calls = loop.whole.is_loop ? loop.whole.calls + step.calls : step.calls;
      loop = {{loop.whole.start, step.end, main.kind, main.frame, main.longest, calls, true},
              static_cast<std::size_t>(&step - steps.data()),
              loop.own_time + step.end - step.start};
    }
    std::vector<Step> rows;
    for (std::size_t index = 0; index < steps.size(); ++index) {
      const Loop& loop = loops.at(stacks_.enclosing(steps[index].frame));
      const bool folds = loop.whole.start == steps[index].start && is_repeated(loop.whole) &&
                         2 * loop.own_time >= loop.whole.end - loop.whole.start;
      rows.push_back(folds ? loop.whole : steps[index]);
      if (folds) index = loop.last;
    }
    return rows;
  }

  [[nodiscard]] bool is_repeated(const Step& step) const {
    return step.calls >= kManyCalls && !traits_of(wait_on_in(step)).unit.empty() &&
           wait_for_holder_in(detail_.path.chain(*step.longest), stacks_) == nullptr;
  }

  // A long step that is only briefly interrupted, by a preemption say, is drawn as one.
  [[nodiscard]] std::vector<Step> bridged(const std::vector<Step>& steps) const {
    std::vector<Step> rows;
    std::size_t after_long = 0;
    for (const Step& step : steps) {
      Step* before = after_long == 0 ? nullptr : &rows[after_long - 1];
      const bool resumes = before != nullptr && before->kind == step.kind &&
                           stacks_.enclosing(before->frame) == stacks_.enclosing(step.frame) &&
                           !takes_at_least({before->end, step.start}, kShortStep);
      if (resumes) {
        before->end = step.end;
        rows.resize(after_long);
        continue;
      }
      rows.push_back(step);
      if (takes_at_least(step, kShortStep)) after_long = rows.size();
    }
    return rows;
  }

  [[nodiscard]] bool takes_at_least(const Step& step, Nanos hundredths) const {
    return step.end - step.start >= request_.duration() / 100 * hundredths;
  }

  [[nodiscard]] std::string label(const Step& step) const {
    return headline(detail_.path.chain(*step.longest), step.frame, stacks_, runtime_);
  }

  void draw_steps(const std::vector<Step>& steps) {
    const auto is_shown = [this](const Step& step) {
      return every_step_ || takes_at_least(step, kShortStep);
    };
    for (auto step = steps.begin(); step != steps.end();) {
      const auto next_shown = std::find_if(step, steps.end(), is_shown);
      if (next_shown - step > 1) {
        draw_row(step->start, next_shown[-1].end, "·",
                 style_.faint(fmt::format("{} short steps", next_shown - step)));
        has_left_out_ = true;
        step = next_shown;
      } else {
        draw_step(*step++);
      }
    }
  }

  void draw_step(const Step& step) {
    const bool is_long = takes_at_least(step, kLongStep);
    const std::string what =
        !step.is_loop
            ? label(step)
            : fmt::format("{} from {}",
                          calls_in_words(step.calls, (step.end - step.start) / step.calls, wait_on_in(step)),
                          short_function(enclosing_label(stacks_, step.frame)));
    const std::string location = short_location(stacks_, step.frame);

    draw_row(step.start, step.end, is_on_cpu(step.kind) ? "█" : "░",
             (is_long ? style_.strong(what) : what) + (location.empty() ? "" : "  " + location));

    const Chain chain = detail_.path.chain(*step.longest);
    const bool says_more = chain.size() > 1 || chain.front().has_call() ||
                           chain.front().evidence == Evidence::next_event ||
                           stacks_.owner(stacks_.caller(step.frame)) == Owner::user;
    if (every_step_ || (is_long && says_more)) draw_chain(chain, step.frame, 0, is_long);
    draw_callee(step.start, step.end);
  }

  void draw_chain(Chain chain, StackId frame, std::size_t depth, bool is_long) {
    const std::string indent(2 * kColumnWidth + 4 + 2 * depth, ' ');
    const std::vector<std::string> sentences = chain_in_words(chain, frame, stacks_, runtime_);
    for (std::size_t index = 0; index < sentences.size(); ++index) {
      text_ += fmt::format("{}{}{}\n", indent, index == 0 ? "" : "└ ", sentences[index]);
      if (every_step_ && is_long)
        text_ += style_.faint(stack_lines(stacks_, chain[index].stack, indent + "    "));
    }
  }

  void draw_callee(Nanos start, Nanos end) {
    for (const CalleeStep& step : callee_steps(whole_, start, end, stacks_, runtime_)) {
      if (!every_step_ && !takes_at_least({0, step.time}, kShortStep)) {
        has_left_out_ = true;
        continue;
      }
      const bool is_long = takes_at_least({0, step.time}, kLongStep);
      const std::string location = short_location(stacks_, step.frame);
      draw_row(step.spans, is_on_cpu(kind_of(step.chain)) ? "█" : "░",
               fmt::format("{}└ {}{}", std::string(2 * (step.depth - 1), ' '),
                           is_long ? style_.strong(step.label) : step.label,
                           location.empty() ? "" : "  " + location));
      if ((every_step_ || is_long) && step.chain.front().role == Role::called)
        draw_chain(step.chain, step.frame, step.depth, is_long);
    }
  }

  void draw_annotations() {
    const std::vector<Annotation>& annotations = detail_.annotations;
    if (annotations.empty()) return;
    text_ += '\n';
    draw_heading("Regions and logs");
    const std::size_t shown =
        every_step_ ? annotations.size() : std::min(annotations.size(), kAnnotationsShown);
    for (const Annotation& each : std::span(annotations).first(shown)) {
      const bool is_log = each.type == Annotation::Type::log;
      const std::string words =
          printable(each.name + (is_log && !each.name.empty() ? ": " : "") + each.message);
      draw_row(each.start, each.end, is_log ? "•" : "─",
               fmt::format("{} {}", name_of(each.type), every_step_ ? words : shorten(words, kMessageWidth)));
    }
    if (shown < annotations.size())
      text_ += fmt::format("and {} more\n", with_commas(annotations.size() - shown));
    has_left_out_ |= shown < annotations.size();
  }

  void draw_totals(const std::vector<Step>& steps) {
    struct Total {
      Nanos time = 0;
      Step counted;
    };
    std::map<std::string, Total> by_label;
    for (const Step& step : steps) {
      Total& total = by_label[headline(whole_.path.chain(*step.longest), step.frame, stacks_, runtime_)];
      total.time += step.end - step.start;
      total.counted = {.longest = step.longest, .calls = total.counted.calls + step.calls};
    }
    std::vector<std::pair<std::string, Total>> totals(by_label.begin(), by_label.end());
    std::ranges::stable_sort(totals, std::greater{}, [](const auto& each) { return each.second.time; });
    text_ += '\n' + style_.faint("In total") + '\n';
    for (const auto& [what, total] : std::span(totals).first(std::min(totals.size(), kTotalsShown))) {
      const double share = static_cast<double>(total.time) / static_cast<double>(request_.duration());
      if (share < 0.01) break;
      const std::string times =
          is_repeated(total.counted) ? fmt::format(", {} times", with_commas(total.counted.calls)) : "";
      text_ += fmt::format("{} {}  {}{}\n", pad_left(format_duration(total.time), kColumnWidth),
                           pad_left(percent(share), 4), what, times);
    }
  }

  void draw_heading(std::string_view title) {
    text_ += style_.faint(fmt::format("{} {}  {}", pad_left("at", kColumnWidth),
                                      pad_left("for", kColumnWidth), title)) +
             '\n';
  }

  void draw_row(Nanos start, Nanos end, std::string_view mark, std::string_view words) {
    draw_row(std::array{std::pair(start, end)}, mark, words);
  }

  void draw_row(std::span<const std::pair<Nanos, Nanos>> spans, std::string_view mark,
                std::string_view words) {
    const auto bar_width = static_cast<Nanos>(
        std::clamp(style_.columns, kWidthBesideBar + kNarrowestBar, kWidthBesideBar + kWidestBar) -
        kWidthBesideBar);
    const auto column = [&](Nanos time) {
      const double share = static_cast<double>(time - request_.start) /
                           static_cast<double>(std::max<Nanos>(request_.duration(), 1));
      return std::clamp<Nanos>(static_cast<Nanos>(share * static_cast<double>(bar_width)), 0, bar_width - 1);
    };
    std::vector<std::string_view> bar(static_cast<std::size_t>(bar_width), " ");
    Nanos time = 0;
    for (const auto& [start, end] : spans) {
      std::fill(bar.begin() + column(start), bar.begin() + std::max(column(start), column(end) + 1), mark);
      time += end - start;
    }
    text_ += fmt::format(
        "{} {}  {}  {}\n", pad_left(format_duration(spans.front().first - request_.start), kColumnWidth),
        pad_left(time > 0 ? format_duration(time) : "", kColumnWidth), fmt::join(bar, ""), words);
  }

  const RequestDetail& whole_;
  RequestDetail detail_;  // With each chain ending at its call. What follows is drawn under the call's step.
  const Request& request_;
  const StackTable& stacks_;
  const RuntimeTraits& runtime_;
  bool every_step_;
  TextStyle style_;
  std::string text_;
  bool has_left_out_ = false;
};

}  // namespace

std::string waterfall(const RequestDetail& detail, const StackTable& stacks, const RuntimeTraits& runtime,
                      bool every_step, TextStyle style) {
  return Waterfall(detail, stacks, runtime, every_step, style).draw();
}

}  // namespace longpole
