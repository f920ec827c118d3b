#include "recorder/news.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "base/time.h"

namespace longpole {

void NewsDesk::tell(std::string_view type, std::string_view target, const std::string& text,
                    const std::function<void(Json&)>& write_fields, const Warnings& warnings) {
  const std::string time = format_rfc3339(wall_now());
  Json json;
  json.field("type", type);
  json.field("time", time);
  json.field("target", target);
  write_fields(json);
  const std::string_view to_the_second = std::string_view(time).substr(0, time.find('.'));
  NewsItem item{text.empty() ? "" : fmt::format("{}Z {}: {}\n", to_the_second, printable(target), text),
                json.finish(warnings), warnings};

  const std::scoped_lock lock(mutex_);
  if (waiting_.size() < kMaxWaiting) waiting_.push_back(std::move(item));
  has_news_.notify_one();
}

void NewsDesk::warn(std::string_view target, const Warnings& warnings) {
  tell(
      "warning", target, "", [](Json& /*json*/) {}, warnings);
}

void NewsDesk::warn(std::string_view target, Warning warning, std::string_view detail) {
  Warnings one;
  one.add(warning, fmt::format("{}: {}", target, detail));
  warn(target, one);
}

std::vector<NewsItem> NewsDesk::take(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  has_news_.wait_for(lock, timeout, [this] { return !waiting_.empty(); });
  return std::exchange(waiting_, {});
}

}  // namespace longpole
