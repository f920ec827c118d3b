// What to say when a .nettrace lacks the events for requests, or for explaining them.
#pragma once

#include <optional>
#include <string>

#include "base/answer_or.h"
#include "runtimes/dotnet/named_file.h"
#include "runtimes/dotnet/requests/request_tracer.h"

namespace longpole::dotnet {

// Nothing if the trace has requests that can be timed.
std::optional<NoAnswer> why_no_requests(const std::string& name, const TracedRequests& traced,
                                        Nanos duration);

std::optional<NoAnswer> why_no_runs(const std::string& name, const TracedRequests& traced,
                                    const Pattern& handler);

// Warns of missing names and events. If most stacks lack names, it also clears `can_explain`.
void check_evidence(const NamedFile& file, TracedRequests& traced, Warnings& warnings);

}  // namespace longpole::dotnet
