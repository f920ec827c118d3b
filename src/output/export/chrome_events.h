// The Chrome trace format: processes that hold rows, which hold spans, and arrows between those.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "base/warnings.h"

namespace longpole {

class ChromeEvents {
 public:
  // Viewers add a span's start and length as floating-point microseconds, and drop a child that then seems to
  // outlast its parent. Eighths of a microsecond add exactly, so all times are rounded down to those.
  static constexpr Nanos kTick = 125;

  struct Row {
    std::uint32_t process = 0;
    std::uint32_t thread = 0;
  };
  using Details = std::vector<std::pair<std::string_view, std::string>>;

  static bool has_length(Nanos start, Nanos end) { return ticks(end) > ticks(start); }

  // Processes and rows are shown in the order that they are added.
  std::uint32_t add_process(std::string_view name);
  Row add_row(std::uint32_t process, std::string_view name);

  // Spans on one row must nest or follow each other. If two have the same start and end, the one added first
  // is the outer. A span of zero length becomes an instant mark.
  void add_span(Row row, std::string_view category, std::string_view name, Nanos start, Nanos end,
                const Details& details = {});
  // Each end must be the start of a span or a mark of this category, for DevTools to find it.
  void add_arrow(std::string_view category, std::string_view name, Row from, Nanos from_time, Row to,
                 Nanos to_time);

  void finish(const Warnings& warnings, const std::function<void(Bytes)>& output);

 private:
  using Text = std::uint32_t;  // An index into texts_. A million events have few different texts.

  struct Event {
    char phase = 'X';
    std::uint8_t detail_count = 0;
    Row row;
    Text category = 0;
    Text name = 0;
    std::uint32_t id = 0;  // An arrow's id, or the sort index of a row or a process.
    std::uint32_t first_detail = 0;
    std::int64_t start = 0;
    std::int64_t length = 0;
  };

  static std::int64_t ticks(Nanos time) { return (time > 0 ? time : 0) / kTick; }

  Text intern(std::string_view text);
  Event& add(char phase, Row row, std::string_view category, std::string_view name, Nanos start = 0,
             const Details& details = {});

  std::deque<Event> events_;
  std::deque<std::pair<Text, Text>> details_;
  std::deque<std::string> texts_;
  boost::unordered_flat_map<std::string_view, Text> text_places_;
  std::uint32_t last_id_ = 0;
};

}  // namespace longpole
