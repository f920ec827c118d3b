#include "formats/pprof/goroutine_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "base/text.h"
#include "formats/pprof/limits.h"
#include "formats/pprof/writer.h"

namespace longpole::pprof {
namespace {

constexpr std::string_view kGoroutineWord = "goroutine ";
constexpr std::string_view kCreatedBy = "created by ";

std::int64_t leading_number(std::string_view text) {
  std::uint32_t number = 0;
  text = without_blanks(text);
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Where "goroutine 18 [running]:" starts in a line. A log may have put a time or a name in front.
std::optional<std::size_t> heading_in(std::string_view line) {
  const std::size_t at =
      without_blanks(line).ends_with("]:") ? line.find(kGoroutineWord) : std::string_view::npos;
  if (at == std::string_view::npos || !is_digit(line[at + kGoroutineWord.size()]) ||
      !contains(line.substr(at), " ["))
    return std::nullopt;
  return at;
}

// The name of the profile, if the text has the first form.
std::string_view counted_profile_in(std::string_view text) {
  text = without_blanks(without_utf8_mark(text));
  const std::string_view name = text.substr(0, text.substr(0, 64).find(" profile: total "));
  return name == "goroutine" || name == "goroutineleak" ? name : std::string_view();
}

// Reads "app/main.go:78 +0x3e fp=0xc000", whose path may hold blanks.
Writer::Frame frame_at_place(std::string_view function, std::string_view place) {
  place = without_blanks(place.substr(0, std::min(place.find(" +0x"), place.find(" fp=0x"))));
  const std::size_t colon = place.rfind(':');
  if (colon == std::string_view::npos) return {function};
  return {function, place.substr(0, colon), leading_number(place.substr(colon + 1))};
}

// Returns false if the stack has no room for it.
bool add_dumped_frame(std::vector<Writer::Frame>& stack, const Writer::Frame& frame) {
  if (stack.size() == kMaxDumpedFrames) return false;
  stack.push_back(frame);
  return true;
}

Writer::Header header_of(std::string_view type) {
  return {.sample_types = {{type, "count"}}, .period_type = {type, "count"}, .period = 1};
}

TranslatedText translate_counted(std::string_view text, std::string_view type) {
  Writer writer(header_of(type));
  text = text.substr(text.find("total ") + std::string_view("total ").size());
  std::int64_t missing = leading_number(take_line(text));
  std::vector<Writer::Frame> frames;
  std::int64_t count = 0;
  bool has_shortened_stacks = false;
  const auto end_record = [&] {
    if (count > 0) writer.add_sample(frames, std::array{count});
    check_spelled_bytes(writer.bytes_in_memory());
    missing -= count;
    frames.clear();
  };
  while (!text.empty()) {
    const std::string_view line = without_blanks(take_line(text));
    const std::size_t name = line.find_first_of(kBlanks, line.find("0x"));
    const std::size_t offset = line.find("+0x");
    if (!line.empty() && is_digit(line.front()) && contains(line, " @")) {
      end_record();
      count = leading_number(line);
    } else if (line.starts_with('#') && offset != std::string_view::npos && name < offset) {
      has_shortened_stacks |= !add_dumped_frame(
          frames, frame_at_place(without_blanks(line.substr(name, offset - name)),
                                 line.substr(std::min(line.find_first_of(kBlanks, offset), line.size()))));
    }
  }
  end_record();
  return {writer.finish(), missing > 0, has_shortened_stacks};
}

class DumpTranslator {
 public:
  TranslatedText translate(std::string_view text) {
    const bool is_cut = !text.ends_with('\n') &&
                        !without_blanks(text.substr(text.rfind('\n') + 1)).starts_with("exit status") &&
                        !contains(text.substr(text.rfind('\n') + 1), ".go:");
    while (!text.empty()) read(take_line(text));
    end_goroutine();
    if (alike_.empty()) throw Damage("it has no goroutine with a stack");

    Writer writer(header_of("goroutine"));
    for (const auto& [key, group] : alike_) {
      std::vector<Writer::Label> labels{{kStateLabel, group.state}};
      if (group.minutes > 0) labels.push_back({kMinutesLabel, {}, group.minutes});
      if (!group.creator.function.empty()) {
        labels.push_back({kCreatorLabel, group.creator.function});
        labels.push_back({kCreatorFileLabel, group.creator.file});
        labels.push_back({kCreatorLineLabel, {}, group.creator.line});
      }
      writer.add_sample(group.frames, std::array{group.count}, labels);
      check_spelled_bytes(bytes_in_groups_ + writer.bytes_in_memory());
    }
    return {writer.finish(), is_cut, has_shortened_stacks_};
  }

 private:
  struct Group {
    std::string_view state;
    std::vector<Writer::Frame> frames;
    Writer::Frame creator;
    std::int64_t minutes = 0;
    std::int64_t count = 0;
  };

  void read(std::string_view line) {
    if (const std::optional<std::size_t> at = heading_in(line)) {
      end_goroutine();
      // A byte order mark is only on the first line.
      margin_ = *at - (line.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
      begin_goroutine(line.substr(*at));
      return;
    }
    line = without_blanks(line.substr(std::min(margin_, line.size())));
    const std::string_view call = std::exchange(previous_line_, line);
    // What follows the creator is about other goroutines, or is the rest of the log.
    if (!open_ || !open_->creator.function.empty() || !(contains(line, ".go:") || contains(line, ".s:")))
      return;
    if (call.starts_with(kCreatedBy)) {
      open_->creator = frame_at_place(
          call.substr(kCreatedBy.size(), call.find(" in goroutine ") - kCreatedBy.size()), line);
    } else if (call.ends_with(')')) {
      has_shortened_stacks_ |=
          !add_dumped_frame(open_->frames, frame_at_place(call.substr(0, call.rfind('(')), line));
    }
  }

  void begin_goroutine(std::string_view heading) {
    const std::string_view inside = heading.substr(heading.find(" [") + 2);
    open_ = {.state = inside.substr(0, std::min(inside.find_first_of(",]"), inside.find(" labels:")))};
    if (const std::size_t minutes = inside.find(" minutes"); minutes != std::string_view::npos)
      open_->minutes = leading_number(inside.substr(inside.rfind(',', minutes) + 1));
  }

  void end_goroutine() {
    if (!open_ || open_->frames.empty()) return;
    std::string key = std::string(open_->state) + '\n' + std::string(open_->creator.function);
    for (const Writer::Frame& frame : open_->frames)
      key.append("\n").append(frame.function).append(std::to_string(frame.line));
    const auto [entry, is_new] = alike_.try_emplace(key, *open_);
    Group& group = entry->second;
    if (is_new) {
      bytes_in_groups_ += 2 * sizeof(Group) + key.size() + group.frames.size() * sizeof(Writer::Frame);
      check_spelled_bytes(bytes_in_groups_);
    }
    group.minutes = std::max(group.minutes, open_->minutes);
    ++group.count;
    open_.reset();
  }

  std::map<std::string, Group> alike_;
  std::uint64_t bytes_in_groups_ = 0;
  bool has_shortened_stacks_ = false;
  std::optional<Group> open_;
  std::string_view previous_line_;
  std::size_t margin_ = 0;  // The width of what a log has put in front of each line.
};

}  // namespace

bool is_goroutine_text(std::string_view text) {
  if (!counted_profile_in(text).empty()) return true;
  // A binary profile has such bytes at its start, and may have anything among its strings.
  if (std::ranges::any_of(text.substr(0, 64),
                          [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < 0x1b); }))
    return false;
  while (!text.empty()) {
    if (heading_in(take_line(text))) return true;
  }
  return false;
}

TranslatedText translate_goroutine_text(std::string_view text) {
  const std::string_view type = counted_profile_in(text);
  return type.empty() ? DumpTranslator().translate(text) : translate_counted(text, type);
}

}  // namespace longpole::pprof
