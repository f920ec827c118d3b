#include "formats/pprof/heap_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/text.h"
#include "formats/pprof/limits.h"
#include "formats/pprof/writer.h"

namespace longpole::pprof {
namespace {

constexpr std::string_view kHeapTextStart = "heap profile:";

// Takes words and numbers off the front of some text, whatever blanks lie between them.
class Words {
 public:
  explicit Words(std::string_view text) : rest_(text) {}

  bool take(std::string_view word) {
    const bool is_next = rest().starts_with(word);
    if (is_next) rest_ = rest().substr(word.size());
    return is_next;
  }

  bool take(std::uint64_t& number, int base = 10) {
    rest_ = rest();
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number, base);
    rest_ = {end, rest_.end()};
    return error == std::errc{};
  }

  bool take_address(std::uint64_t& address) { return take("0x") && take(address, 16); }

  [[nodiscard]] std::string_view rest() const { return without_blanks(rest_); }

 private:
  std::string_view rest_;
};

struct Sampled {
  std::uint64_t objects = 0;
  std::uint64_t bytes = 0;

  bool read(Words& words) {
    return words.take(objects) && words.take(":") && words.take(bytes) && (objects > 0 || bytes <= 1);
  }
  [[nodiscard]] std::uint64_t object_size() const { return objects == 0 ? 0 : bytes / objects; }
};

struct HeapCounts {
  Sampled in_use;
  Sampled allocated;

  bool read(Words& words) {
    return in_use.read(words) && words.take("[") && allocated.read(words) && words.take("]") &&
           words.take("@");
  }
};

// Reads "main.render+0x3e  app/main.go:78". Both a name and a path may hold blanks.
Writer::Frame frame_in(std::string_view text, std::uint64_t address) {
  const std::size_t offset = text.find("+0x");
  if (offset == std::string_view::npos) return {.address = address};
  const std::string_view place =
      without_blanks(text.substr(std::min(text.find_first_of(kBlanks, offset), text.size())));
  const std::size_t colon = place.rfind(':');
  std::uint64_t line = 0;
  if (colon != std::string_view::npos) Words(place.substr(colon + 1)).take(line);
  return {text.substr(0, offset), place.substr(0, colon), static_cast<std::int64_t>(line)};
}

class HeapTextTranslator {
 public:
  explicit HeapTextTranslator(std::string_view text) : text_(without_blanks(without_utf8_mark(text))) {}

  TranslatedText translate() {
    Writer writer(read_header());
    while (!text_.empty()) {
      Words line = next_line();
      if (line.take("MAPPED_LIBRARIES:") || line.take("--- Memory map:")) break;
      if (line.take("#")) {
        read_comment(line);
      } else if (!line.rest().empty()) {
        write_record(writer);
        read_record(line);
      }
    }
    write_record(writer);
    return {writer.finish(),
            !has_trailer_ && objects_read_ < totals_.in_use.objects + totals_.allocated.objects};
  }

 private:
  Words next_line() {
    const std::string_view line = text_.substr(0, text_.find('\n'));
    text_.remove_prefix(std::min(line.size() + 1, text_.size()));
    ++line_number_;
    return Words(line);
  }

  Writer::Header read_header() {
    Words line = next_line();
    if (!line.take(kHeapTextStart) || !totals_.read(line))
      throw Damage("its first line does not give a heap's totals");
    // Go writes "heap/". The other forms are tcmalloc's, and "heapprofile" records every object.
    if (line.take("heap/") && line.take(rate_)) {
      rate_ /= 2;
    } else if (!((line.take("heap_v2/") || line.take("heapz_v2/")) && line.take(rate_)) &&
               !line.take("heapprofile")) {
      throw Damage("its first line does not say how the heap was sampled");
    }

    // The text has no time of its own, but it shows the heap as of the last collection.
    constexpr std::string_view kLastCollection = "\n# LastGC =";
    std::uint64_t time = 0;
    if (const std::size_t at = text_.rfind(kLastCollection); at != std::string_view::npos)
      Words(text_.substr(at + kLastCollection.size())).take(time);
    return {.sample_types = {{"alloc_objects", "count"},
                             {"alloc_space", "bytes"},
                             {"inuse_objects", "count"},
                             {"inuse_space", "bytes"}},
            .period_type = {"space", "bytes"},
            .period = static_cast<std::int64_t>(rate_),
            .time_ns = static_cast<std::int64_t>(time)};
  }

  void read_record(Words line) {
    HeapCounts counts;
    if (!counts.read(line)) {
      if (text_.empty()) return;  // The text was cut off in its last line.
      throw Damage(fmt::format("line {} is neither a stack's counts nor a comment", line_number_));
    }
    record_ = counts;
    objects_read_ += counts.in_use.objects + counts.allocated.objects;
    is_named_ = false;
    frames_.clear();
    // These are return addresses, which lie just past their calls.
    for (std::uint64_t address = 0; line.take_address(address);) add_frame({.address = address - 1});
  }

  void read_comment(Words line) {
    has_trailer_ = has_trailer_ || line.take("runtime.MemStats");
    std::uint64_t address = 0;
    if (!line.take_address(address)) return;
    if (!std::exchange(is_named_, true)) frames_.clear();
    add_frame(frame_in(line.rest(), address));
  }

  // Keeps one frame over the limit, which is enough for read_profile() to refuse the stack.
  void add_frame(const Writer::Frame& frame) {
    if (frames_.size() <= kMaxSampleFrames) frames_.push_back(frame);
  }

  // The chance that an object was sampled rises with its size.
  [[nodiscard]] std::array<std::int64_t, 2> scaled(const Sampled& sampled) const {
    if (sampled.objects == 0 || sampled.bytes == 0) return {};
    const auto objects = static_cast<double>(sampled.objects);
    const auto bytes = static_cast<double>(sampled.bytes);
    const double factor = rate_ > 1 ? 1 / (1 - std::exp(-bytes / objects / static_cast<double>(rate_))) : 1;
    const auto whole = [](double value) { return static_cast<std::int64_t>(std::min(value, 0x1p62)); };
    return {whole(objects * factor), whole(bytes * factor)};
  }

  void write_record(Writer& writer) {
    const std::optional<HeapCounts> counts = std::exchange(record_, std::nullopt);
    if (!counts) return;
    const auto allocated = scaled(counts->allocated);
    const auto in_use = scaled(counts->in_use);
    const Sampled& sized = counts->allocated.objects > 0 ? counts->allocated : counts->in_use;
    const Writer::Label size{"bytes", {}, static_cast<std::int64_t>(sized.object_size())};
    writer.add_sample(frames_, std::array{allocated[0], allocated[1], in_use[0], in_use[1]}, {&size, 1});
    check_spelled_bytes(writer.bytes_in_memory());
  }

  std::string_view text_;  // What is still to read.
  std::size_t line_number_ = 0;
  HeapCounts totals_;
  std::uint64_t rate_ = 1;
  std::uint64_t objects_read_ = 0;
  bool has_trailer_ = false;
  // The record being read. Its frames are bare addresses until a comment names one.
  std::optional<HeapCounts> record_;
  std::vector<Writer::Frame> frames_;
  bool is_named_ = false;
};

}  // namespace

bool is_heap_text(std::string_view text) {
  return Words(without_utf8_mark(text)).take(kHeapTextStart);
}

TranslatedText translate_heap_text(std::string_view text) {
  return HeapTextTranslator(text).translate();
}

}  // namespace longpole::pprof
