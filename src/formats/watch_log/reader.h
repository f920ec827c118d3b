// Reads what `watch --log` and `watch --json` write: one JSON object a line. Every line stands alone, so a
// log can be rotated, joined or cut anywhere.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"

namespace longpole::watch_log {

// Its views last only for the call that passes it.
struct Line {
  enum class Type : std::uint8_t { gc, allocations, lost };
  struct Frame {
    std::string_view function;
    std::string_view file;
    std::uint32_t line = 0;
  };
  struct TypeBytes {
    std::string_view name;
    std::uint64_t bytes = 0;
  };

  Type type = Type::gc;
  std::string_view runtime;
  WallTime time{};
  Nanos offset = 0;          // From the start of the watch that wrote it.
  std::vector<Frame> stack;  // Innermost first.

  std::string_view reason;
  std::optional<std::uint32_t> generation;
  bool is_full = false;
  bool is_background = false;
  bool shares_trigger = false;
  Nanos duration = 0;
  Nanos pause = 0;
  std::uint64_t heap_bytes = 0;

  std::uint64_t bytes = 0;  // Allocated.
  std::uint64_t count = 0;  // Of samples, or of lost events.
  std::vector<TypeBytes> types;
};

// Whether an input that starts so is a watch log.
bool starts_log(std::string_view start);

class Reader {
 public:
  // A longer line is a bad one.
  static constexpr std::size_t kMaxLineSize = 4 << 20;

  // Lines of other types are passed over.
  explicit Reader(std::function<void(const Line&)> on_line) : on_line_(std::move(on_line)) {}

  void feed(Bytes chunk);
  void finish();

  [[nodiscard]] std::uint64_t bad_lines() const { return bad_lines_; }
  [[nodiscard]] std::uint64_t first_bad_line() const { return first_bad_line_; }

 private:
  void end_line();
  bool parse();

  std::function<void(const Line&)> on_line_;
  std::string text_;
  bool is_too_long_ = false;
  std::uint64_t lines_ = 0;
  std::uint64_t bad_lines_ = 0;
  std::uint64_t first_bad_line_ = 0;
};

}  // namespace longpole::watch_log
