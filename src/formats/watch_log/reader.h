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

namespace longpole {
class JsonFields;
}  // namespace longpole

namespace longpole::watch_log {

// One parsed line. Its string views last only for the callback that receives it.
struct Line {
  enum class Type : std::uint8_t { gc, allocations, lost, process };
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
  std::uint64_t committed_bytes = 0;
  std::uint64_t finalizers_waiting = 0;
  bool is_short_of_memory = false;

  std::uint64_t bytes = 0;  // Allocated.
  std::uint64_t count = 0;  // Of samples, or of lost events.
  std::vector<TypeBytes> types;
  const JsonFields* fields = nullptr;  // All of them, for a line about the process.
};

// Whether this text contains lines of a watch log, with their fields in any order.
bool has_log_lines(std::string_view text);

// Lines that could not be read, for one reason.
struct LeftOut {
  std::string reason;  // Completes "3 lines …".
  std::uint64_t count = 0;
  std::uint64_t first_line = 0;
};

// Words a LeftOut::reason for a line in which a field, such as its type, is missing or unknown.
std::string with_unknown(std::string_view field, std::string_view value);

class Reader {
 public:
  static constexpr std::size_t kMaxLineSize = 4 << 20;

  // The summary that ends `watch --json` repeats the other lines, and is passed over.
  explicit Reader(std::function<void(const Line&)> on_line) : on_line_(std::move(on_line)) {}

  void feed(Bytes chunk);
  void finish();

  // Counts the current line as unreadable, for this reason.
  void leave_out(std::string reason);

  // The first few reasons, and then one for all the others.
  [[nodiscard]] const std::vector<LeftOut>& left_out() const { return left_out_; }
  [[nodiscard]] std::uint64_t bad_lines() const;
  // The input ended inside a line.
  [[nodiscard]] bool is_cut() const { return is_cut_; }
  [[nodiscard]] bool has_newer_schema() const { return has_newer_schema_; }

 private:
  void end_line();
  // Empties `pending`.
  void parse(std::string& pending);

  std::function<void(const Line&)> on_line_;
  std::string text_;
  std::string object_;  // The text so far of an object that a tool has spread over several lines.
  bool is_too_long_ = false;
  bool is_finished_ = false;
  bool is_cut_ = false;
  bool has_newer_schema_ = false;
  std::uint64_t lines_ = 0;
  std::uint64_t first_line_ = 0;  // The line on which the current object starts.
  std::vector<LeftOut> left_out_;
};

}  // namespace longpole::watch_log
