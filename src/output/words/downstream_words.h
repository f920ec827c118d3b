// What an answer says of the services that its calls were followed into.
#pragma once

#include <string>
#include <vector>

#include "analysis/latency/latency_report.h"
#include "model/runtime_traits.h"

namespace longpole {

// Printable. The service must be one that a call was traced to.
std::string service_label(ServiceId service, const StackTable& stacks);
const RuntimeTraits& runtime_in(ServiceId service, const StackTable& stacks, const RuntimeTraits& own);
// " on tax:6060", if the chain ends in another service's request.
std::string service_suffix(Chain chain, const StackTable& stacks);
// The blame as it would be in an answer about the service that it lies in.
Blame within_service(Blame blame);
// The frame that makes each call on the way to the cause.
std::vector<StackId> calling_frames(const Blame& blame);

// Whether the blame is a wait for calls that go to a given service, though too few could be followed.
bool is_lost_in_doubt(const Blame& blame, const DownstreamReport& report, const StackTable& stacks);
std::string step_for_doubt(const Blame& blame, const StackTable& stacks);

// Whole sentences: what share of the waiting was matched, and which callees are missing.
std::vector<std::string> downstream_in_words(const DownstreamReport& report);

}  // namespace longpole
