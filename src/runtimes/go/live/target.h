#pragma once

#include <memory>

#include "runtimes/target.h"

namespace longpole::go {

// Null unless the source is a URL, or a host and port. Throws UsageError.
std::unique_ptr<Target> parse_service(const SourceOptions& source);

// Without a `pid`, the source is the process's name.
std::unique_ptr<Target> local_service(std::optional<ProcessId> pid, const SourceOptions& source);

}  // namespace longpole::go
