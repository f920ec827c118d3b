// The list of runtimes, and the questions that are put to each in turn.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "runtimes/runtime.h"

namespace longpole {

std::span<const Runtime* const> all_runtimes();
// Adds a runtime that is not built in, before main() starts.
struct RuntimeRegistration {
  explicit RuntimeRegistration(const Runtime& runtime) noexcept;
};

// Null if there is none.
const Runtime* runtime_named(std::string_view name);
// The runtime that a profile is from. pprof is the first runtime's (Go's) own format, so that one gets any
// profile that no other claims.
ProfiledRuntime runtime_of(const pprof::Profile& profile);

struct RecognizedFile {
  FileType type;
  const Runtime* runtime = nullptr;  // Set for Format::trace and Format::heap_graph.
};
RecognizedFile recognize_file(Bytes start);

// The one parser of targets. Null if the source is a file. Touches no service. Throws UsageError.
std::unique_ptr<Target> parse_target(const SourceOptions& source);
// The first step of parse_target(): null unless the text is a URL, or a host and port.
std::unique_ptr<Target> parse_address(const SourceOptions& source);
// The one Go or .NET process of that name. Throws Error.
Process service_called(const std::string& name);

}  // namespace longpole
