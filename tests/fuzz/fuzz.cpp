// libFuzzer's entry for every parser of ours; LONGPOLE_FUZZ_TARGET picks one. A file goes through a whole
// command, so that the analyses and the outputs meet whatever the parser lets through. scripts/fuzz.sh runs
// it.
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "cli/command_line.h"
#include "formats/file_format.h"
#include "formats/pprof/goroutine_text.h"
#include "formats/pprof/heap_text.h"
#include "runtimes/dotnet/live/sessions/diagnostics_ipc.h"
#include "runtimes/dotnet/symbols/embedded_pdb.h"
#include "runtimes/dotnet/symbols/portable_pdb.h"
#include "runtimes/go/wire/header.h"
#include "runtimes/registry.h"

namespace longpole {
namespace {

using CommandLine = std::vector<const char*>;

// These stand for paths.
constexpr const char* kInput = "INPUT";
constexpr const char* kOutput = "OUTPUT";

struct FileTarget {
  Format format{};
  std::string_view runtime;
  std::vector<CommandLine> commands;
};

const std::map<std::string, FileTarget>& file_targets() {
  static const std::vector<CommandLine> for_traces{{"info"},
                                                   {"events", "--json", "--no-stacks"},
                                                   {"events", "--until", "1ms"},
                                                   {"latency"},
                                                   {"latency", "--json", "--requests", "http"},
                                                   {"latency", "--request", "slowest"},
                                                   {"memory"},
                                                   {"memory", "--json", "--leaks"},
                                                   {"profile", "--type", "wall", "--tree"},
                                                   {"profile", "--type", "sched", "--json"},
                                                   {"profile", "--type", "critical-path"},
                                                   {"export", "--format", "chrome"},
                                                   {"export", "--format", "sqlite", "-o", kOutput},
                                                   {"diff", kInput},
                                                   {"report", "-o", kOutput}};
  static const std::vector<CommandLine> for_profiles{{"info"},
                                                     {"info", "--json"},
                                                     {"memory"},
                                                     {"memory", "--json", "--leaks"},
                                                     {"profile", "--lines"},
                                                     {"profile", "--tree"},
                                                     {"profile", kInput},
                                                     {"export", "--format", "pprof"},
                                                     {"export", "--format", "speedscope"},
                                                     {"diff", kInput},
                                                     {"report", "-o", kOutput}};
  static const std::map<std::string, FileTarget> targets{
      {"go", {Format::trace, "go", for_traces}},
      {"legacy-go", {Format::trace, "go", for_traces}},
      {"nettrace", {Format::trace, "dotnet", for_traces}},
      {"pprof", {Format::pprof, "", for_profiles}},
      {"heap-text", {Format::pprof, "", for_profiles}},
      {"goroutine-text", {Format::pprof, "", for_profiles}},
      {"gcdump",
       {Format::heap_graph,
        "dotnet",
        {{"memory", "--all"}, {"memory", "--json", kInput}, {"report", "-o", kOutput}}}},
      {"heap-walk", {Format::trace, "dotnet", {{"memory", "--holders", "--all"}, {"memory", "--json"}}}},
      {"watch-log",
       {Format::watch_log,
        "",
        {{"memory"},
         {"memory", "--json"},
         {"memory", "--since", "1s"},
         {"profile", "--type", "gc-triggers"},
         {"report", "-o", kOutput}}}}};
  return targets;
}

void write_all(const FileDescriptor& to, Bytes bytes) {
  if (::write(to.get(), bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size())) std::abort();
}

Command command_named(const std::string& name) {
  static const std::map<std::string, Command (*)()> makers{
      {"info", info_command},     {"events", events_command},   {"latency", latency_command},
      {"memory", memory_command}, {"profile", profile_command}, {"diff", diff_command},
      {"export", export_command}, {"report", report_command}};
  return makers.at(name)();
}

void run_command(CommandLine words, Bytes content) {
  const FileDescriptor file(::memfd_create("input", 0));
  write_all(file, content);
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  const std::array commands{command_named(words.front())};
  words.insert(words.begin(), "longpole");
  words.insert(words.begin() + 2, kInput);
  static const std::string output =
      std::filesystem::temp_directory_path() / ("longpole-fuzz-" + std::to_string(::getpid()));
  std::ranges::replace(words, kInput, path.c_str());
  std::ranges::replace(words, kOutput, output.c_str());
  const Command* command = nullptr;
  try {
    command = parse_command_line(words, commands);
  } catch (const UsageError&) {
    std::abort();  // The table above is out of date.
  }
  Warnings warnings;
  command->run(warnings);
  ::unlink(output.c_str());
}

void read_reply(Bytes reply) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) std::abort();
  const FileDescriptor ours(ends[0]);
  write_all(FileDescriptor(ends[1]), reply);
  dotnet::runtime_version_in(dotnet::read_answer({}, ours, [] { return false; }));
}

// An assembly with a PDB in it, or a PDB.
void read_pdb(Bytes file) {
  constexpr std::uint32_t kMethodsTried = 100;
  const auto pdb =
      dotnet::PortablePdb::parse(as_text(file).starts_with("MZ") ? dotnet::embedded_pdb_of(file)
                                                                 : std::vector(file.begin(), file.end()));
  for (std::uint32_t token = 0; pdb && token < kMethodsTried; ++token) {
    const auto source = pdb->source_of(token);
    if (source &&
        !std::ranges::is_sorted(source->statements, {}, &dotnet::MethodSource::Statement::il_offset))
      std::abort();
  }
}

// False if the input belongs to another target.
bool fuzz(const std::string& name, Bytes input) {
  if (name == "ipc") {
    read_reply(input);
    return true;
  }
  if (name == "pdb") {
    read_pdb(input);
    return true;
  }
  const FileTarget& target = file_targets().at(name);
  const RecognizedFile file = recognize_file(input);
  if (file.type.format != target.format || file.runtime != runtime_named(target.runtime) ||
      go_trace::is_legacy(input) != (name == "legacy-go"))
    return false;
  if (pprof::is_heap_text(as_text(input)) != (name == "heap-text")) return false;
  if (target.format == Format::pprof && name != "heap-text" &&
      pprof::is_goroutine_text(as_text(input)) != (name == "goroutine-text"))
    return false;
  // By its size, so that every byte is the file's and a finding is a plain file.
  run_command(target.commands[input.size() % target.commands.size()], input);
  return true;
}

}  // namespace
}  // namespace longpole

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("LONGPOLE_FUZZ_TARGET");  // NOLINT(concurrency-mt-unsafe)
  try {
    return longpole::fuzz(name == nullptr ? "go" : name, {data, size}) ? 0 : -1;
  } catch (const longpole::Error&) {
    return 0;  // A clear refusal. Any other exception is a finding.
  }
}
