// .NET's waits, and how its requests were traced, in plain words.
#pragma once

#include <string>
#include <string_view>

#include "model/path.h"
#include "model/tracing_report.h"

namespace longpole {

// The subject and verb for a link of a chain: "the holder computes".
std::string dotnet_link_in_words(Chain chain, std::size_t index);
// For the link that had the thread pool: "meanwhile the pool's threads are blocked".
std::string_view dotnet_hog_in_words(const Link& link);

// What was on in the service, for how long, and at what cost. Empty unless longpole made the recording.
std::string tracing_in_words(const TracingReport& tracing);

}  // namespace longpole
