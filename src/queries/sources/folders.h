// Which of several files a command reads.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "formats/file_format.h"

namespace longpole {

inline constexpr std::array kTraces{Format::trace};
inline constexpr std::array kRecordings{Format::trace, Format::watch_log, Format::pprof};

inline constexpr std::array kRecordingsAndGraphs{Format::trace, Format::watch_log, Format::pprof,
                                                 Format::heap_graph};

// Replaces each folder with its files, in order of name. Among those, and among several files given together,
// it keeps the ones whose format is `wanted`. A folder's profiles and heap graphs are kept only if it has no
// other wanted file. A lone file, a pipe and a target stay as they are. Throws Error if nothing is left.
std::vector<std::string> expand_folders(std::span<const std::string> sources,
                                        std::span<const Format> wanted = kRecordings);

}  // namespace longpole
