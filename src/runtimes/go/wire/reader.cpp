#include "runtimes/go/wire/reader.h"

#include <fmt/format.h>

#include <algorithm>

namespace longpole::go_trace {

Reader::Reader(GenerationSink& sink, Warnings& warnings, std::uint64_t max_generation_bytes,
               OnDamage on_damage)
    : sink_(sink),
      warnings_(warnings),
      framer_([this](const RawGeneration& raw) { read(raw); },
              [this](const std::string& what) { report_damage(what); }, max_generation_bytes, on_damage) {}

void Reader::finish() {
  const bool used_all = framer_.finish();
  if (lost_framing()) {
    report_damage(framer_.error() + "; nothing after it was read");
  } else if (!used_all) {
    truncated_ = true;
  }
  if (version() > kNewestVersion) {
    warnings_.add(Warning::newer_format, fmt::format("Go 1.{}, read as 1.{}", version(), kNewestVersion));
  }
}

Nanos Reader::clock() const {
  const double seconds =
      static_cast<double>(framer_.ticks_elapsed()) / static_cast<double>(ticks_per_second_);
  return static_cast<Nanos>(std::min(seconds, 1e9) * kSecond);
}

void Reader::read(const RawGeneration& raw) {
  if (next_number_ != 0 && raw.number != next_number_) {
    warnings_.add(Warning::generation_gap, fmt::format("{} follows {}", raw.number, next_number_ - 1));
    sink_.restart();
  }
  next_number_ = raw.number + 1;
  framed_bytes_ = raw.end_offset;
  if (raw.is_broken) return sink_.restart();
  if (raw.too_large) {
    return report_limit(
        Warning::generation_too_large, raw,
        fmt::format("over {:g} MiB", static_cast<double>(framer_.max_generation_bytes()) / (1 << 20)));
  }

  try {
    decode_generation(raw, std::min(version(), kNewestVersion), generation_);
    whole_bytes_ = raw.end_offset;
    ticks_per_second_ = generation_.ticks_per_second;
    sink_.replay(generation_);
    ++generations_;
  } catch (const OverLimit& limit) {
    report_limit(Warning::over_limit, raw, limit.what());
  } catch (const Damage& damage) {
    const bool may_be_cut = raw.ending == RawGeneration::Ending::end_of_input;
    if (may_be_cut && dynamic_cast<const MissingTables*>(&damage) != nullptr) {
      truncated_ = true;
      return;
    }
    report_damage(fmt::format("generation {}: {}", raw.number, damage.what()));
    sink_.restart();
  }
}

void Reader::report_limit(Warning warning, const RawGeneration& raw, std::string_view what) {
  const std::string detail = fmt::format("generation {} has {}", raw.number, what);
  if (first_limit_passed_.empty()) first_limit_passed_ = detail;
  warnings_.add(warning, detail);
  whole_bytes_ = raw.end_offset;
  sink_.restart();
}

void Reader::report_damage(const std::string& what) {
  if (first_damage_.empty()) first_damage_ = what;
  warnings_.add(Warning::damaged, what);
}

}  // namespace longpole::go_trace
