#include "recorder/recorder_log.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "base/time.h"

namespace longpole {

void RecorderLog::tell(std::string_view type, std::string_view target, const std::string& text,
                       const std::function<void(Json&)>& write_fields, const Warnings& warnings) {
  const std::string time = format_rfc3339(wall_now());
  Json json;
  json.field("type", type);
  json.field("time", time);
  json.field("target", target);
  write_fields(json);
  const std::string_view to_the_second = std::string_view(time).substr(0, time.find('.'));
  LogMessage item{text.empty() ? "" : fmt::format("{}Z {}: {}\n", to_the_second, printable(target), text),
                  json.finish(warnings), warnings};

  const std::scoped_lock lock(mutex_);
  if (waiting_.size() < kMaxWaiting) waiting_.push_back(std::move(item));
  has_message_.notify_one();
}

void RecorderLog::warn(std::string_view target, const Warnings& warnings) {
  tell(
      "warning", target, "", [](Json& /*json*/) {}, warnings);
}

void RecorderLog::warn(std::string_view target, Warning warning, std::string_view detail) {
  Warnings one;
  one.add(warning, fmt::format("{}: {}", target, detail));
  warn(target, one);
}

std::vector<LogMessage> RecorderLog::take(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  has_message_.wait_for(lock, timeout, [this] { return !waiting_.empty(); });
  return std::exchange(waiting_, {});
}

}  // namespace longpole
