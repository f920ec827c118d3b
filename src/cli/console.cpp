#include "cli/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/text.h"

namespace longpole {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{250};

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  return value == nullptr ? "" : value;
}

bool is_terminal(int stream) {
  return ::isatty(stream) != 0 && variable("TERM") != "dumb";
}

TextStyle style_for(int stream) {
  return {is_terminal(stream) && variable("NO_COLOR").empty()};
}

// If standard error fails, there is nowhere left to say so.
void print_aside(std::string_view text) {
  (void)std::fwrite(text.data(), 1, text.size(), stderr);
}

[[noreturn]] void fail_to_print() {
  throw Error("cannot write to standard output: " + describe_errno(errno), "Send it somewhere with room.");
}

}  // namespace

TextStyle output_style() {
  return style_for(STDOUT_FILENO);
}

void print(std::string_view text) {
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
    print_aside(fmt::format("{}{}: {} s{}, {}. Ctrl+C answers now.", kClearLine,
                            shorten(printable(activity_), 32), (monotonic_now() - began) / kSecond,
                            of_expected, format_bytes(bytes_)));
    has_shown = true;
  }
  if (has_shown) print_aside(kClearLine);
}

}  // namespace longpole
