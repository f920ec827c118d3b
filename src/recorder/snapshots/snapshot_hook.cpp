#include "recorder/snapshots/snapshot_hook.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "host/child_program.h"

namespace longpole {
namespace {

std::string program_path(const std::string& program) {
  if (std::optional<std::string> path = find_program(program)) return *path;
  // The error shows only the first word, since arguments may hold a secret, such as a webhook's address.
  const std::size_t blank = program.find_first_of(" \t\n");
  throw UsageError(
      fmt::format("--on-snapshot names no program that can be run: {}{}",
                  shell_word(program.substr(0, blank)), blank == std::string::npos ? "" : " …"),
      "Give an executable file's path, or its name in PATH. No shell reads it, so put any arguments "
      "in a script.");
}

// Keeps a path that starts with a dash from being read as an option.
std::string as_argument(const std::string& path) {
  return path.starts_with('-') ? "./" + path : path;
}

}  // namespace

SnapshotHook::SnapshotHook(const std::string& program, Nanos time_limit, RecorderLog& log)
    : program_(program_path(program)), time_limit_(time_limit), log_(log) {}

void SnapshotHook::submit(Run run) {
  if (runs_.count_if([](const Run& /*run*/) { return true; }) >= kMaxWaiting ||
      waiting_bytes_ >= kMaxWaitingBytes)
    return skip(run, "with too many runs waiting");
  waiting_bytes_ += run.bytes;
  runs_.push(std::move(run));
}

void SnapshotHook::perform(const Run& run) {
  waiting_bytes_ -= run.bytes;
  const Nanos deadline = monotonic_now() + time_limit_;
  const auto gives_up = [&] { return monotonic_now() > std::min(deadline, closes_at_.load()); };
  if (gives_up()) return skip(run, "as longpole is stopping");
  if (const auto failure =
          run_program({program_, as_argument(run.snapshot), as_argument(run.summary)}, gives_up))
    fail(run, *failure);
  run.on_done(true);
}

void SnapshotHook::skip(const Run& run, std::string_view why) {
  fail(run, fmt::format("was skipped, {}", why));
  run.on_done(false);
}

void SnapshotHook::fail(const Run& run, std::string_view what) {
  ++run.target->hooks_failed;
  log_.warn(run.target->name, Warning::on_snapshot_failed, fmt::format("for {}, it {}", run.snapshot, what));
}

}  // namespace longpole
