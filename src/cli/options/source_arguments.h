// The SOURCE of a command: files, folders, standard input, or one live target.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "cli/options/output_guard.h"
#include "queries/downstream/downstream_sources.h"
#include "queries/sources/folders.h"
#include "queries/sources/recordings.h"

namespace longpole {

struct SourceArguments {
  std::vector<std::string> names;  // As given.
  std::optional<ProcessId> pid;
  SourceOptions common;  // What holds for each of them.
  OutputPaths outputs;
  std::vector<std::string> downstream;

  // With folders expanded to their `wanted` files. Throws UsageError unless they are files, or one live
  // target, and no output would spoil any of them.
  [[nodiscard]] std::vector<SourceOptions> sources(std::span<const Format> wanted = kRecordings) const;
};

// The argument itself, and --pid.
std::vector<Option> source_options(SourceArguments& arguments, std::string name, std::string help);

Option downstream_option(SourceArguments& arguments);
// The services that calls from these sources are to be followed into. Throws UsageError if an output would
// spoil one of their files.
std::vector<DownstreamSource> downstream_of(const SourceArguments& arguments,
                                            std::span<const SourceOptions> sources, Warnings& warnings);
// What a follow-up command must repeat of them, each flag after a space.
std::string downstream_flags(const SourceArguments& arguments);

// With progress on the terminal, and Ctrl+C to end a live recording early. `type` is as for Recordings.
Recordings open_recordings(std::span<const SourceOptions> sources, std::string_view type, Warnings& warnings);

}  // namespace longpole
