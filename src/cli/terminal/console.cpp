#include "cli/terminal/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/size.h"
#include "base/text.h"
#include "cli/terminal/standard_streams.h"
#include "output/text/ascii_text.h"
#include "output/text/line_wrap.h"

namespace longpole {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{250};
constexpr std::size_t kFewestColumns = 20;

std::atomic<bool> is_output_data = false;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  return value == nullptr ? "" : value;
}

bool is_terminal(int stream) {
  return ::isatty(stream) != 0 && variable("TERM") != "dumb";
}

// A terminal is asked each time, since it may have been resized. COLUMNS comes first, as POSIX has it.
std::size_t width_of(int stream) {
  static const bool is_output_terminal = ::isatty(STDOUT_FILENO) != 0;
  static const std::string_view asked = variable("COLUMNS");
  std::size_t columns = 0;
  std::from_chars(asked.begin(), asked.end(), columns);
  winsize size{};
  if (columns == 0 && (stream != STDOUT_FILENO || is_output_terminal) &&
      ::ioctl(stream, TIOCGWINSZ, &size) == 0)
    columns = size.ws_col;
  return columns == 0 ? TextStyle::kAnyWidth : std::max(columns, kFewestColumns);
}

TextStyle style_for(int stream) {
  return {is_terminal(stream) && variable("NO_COLOR").empty(), width_of(stream)};
}

std::string spelled(std::string_view text) {
  return locale_is_utf8() ? std::string(text) : as_ascii(text);
}

std::string fitted(std::string_view text, int stream) {
  const std::size_t columns = width_of(stream);
  return columns == TextStyle::kAnyWidth ? spelled(text) : wrap_lines(spelled(text), columns);
}

// If standard error fails, there is nowhere left to say so.
void write_aside(std::string_view text) {
  (void)std::fwrite(text.data(), 1, text.size(), stderr);
}

void print_aside(std::string_view text) {
  write_aside(fitted(text, STDERR_FILENO));
}

// A reader that has left wants no more, which is no fault.
void fail_to_print() {
  const int code = errno;
  if (code == EPIPE || has_reader_left()) return;
  throw Error("cannot write to standard output: " + describe_errno(code),
              code == EBADF ? "Leave it open, or send it to /dev/null." : "Send it somewhere with room.");
}

}  // namespace

TextStyle output_style() {
  return style_for(STDOUT_FILENO);
}

void use_output_for_data() {
  is_output_data = true;
}

void print(std::string_view text) {
  const std::string for_reader = is_output_data ? "" : fitted(text, STDOUT_FILENO);
  if (!is_output_data) text = for_reader;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_print();
}

void flush_output() {
  if (std::fflush(stdout) != 0) fail_to_print();
}

void print_note(std::string_view text) {
  print_aside(printable(text) + '\n');
}

void print_warnings(const Warnings& warnings) {
  for (const Warnings::Entry& warning : warnings.entries()) {
    print_aside(
        fmt::format("{} {}\n", style_for(STDERR_FILENO).wrap("33", "warning:"), printable(warning.message)));
  }
}

void print_error(const Error& error) {
  print_aside(fmt::format("{} {}\n", style_for(STDERR_FILENO).culprit("longpole:"), printable(error.what())));
  for (std::string_view rest = error.next_step(); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    print_aside(printable(line) + '\n');
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
}

ProgressLine::ProgressLine(std::string activity, Nanos expected)
    : activity_(std::move(activity)), expected_(expected) {
  if (is_terminal(STDERR_FILENO)) thread_ = std::thread([this] { show_until_done(); });
}

ProgressLine::~ProgressLine() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_done_ = true;
  }
  ended_.notify_one();
  thread_.join();
}

void ProgressLine::show_until_done() {
  constexpr std::string_view kClearLine = "\r\x1b[K";
  const Nanos began = monotonic_now();
  bool has_shown = false;
  std::unique_lock lock(mutex_);
  while (!ended_.wait_for(lock, kProgressInterval, [this] { return is_done_; })) {
    // A background job that writes to its terminal may be stopped for it.
    if (::tcgetpgrp(STDERR_FILENO) != ::getpgrp()) continue;
    const std::string of_expected = expected_ > 0 ? " of " + format_duration(expected_) : "";
    const std::string progress = fitted(
        fmt::format("{}: {} s{}, {}. Ctrl+C answers now.",
                    shorten(printable(activity_), std::min<std::size_t>(32, width_of(STDERR_FILENO) / 2)),
                    (monotonic_now() - began) / kSecond, of_expected, format_bytes(bytes_)),
        STDERR_FILENO);
    // Only one line can be cleared again.
    write_aside(fmt::format("{}{}", kClearLine, progress.substr(0, progress.find('\n'))));
    has_shown = true;
  }
  if (has_shown) write_aside(kClearLine);
}

}  // namespace longpole
