// What an answer says of the machine under the service, and what to change there.
#pragma once

#include <string>

#include "analysis/latency/latency_report.h"
#include "model/runtime_traits.h"

namespace longpole {

// One line: what could show a stop by the host, and what it showed.
std::string host_in_words(const HostReport& host);

// A sentence to follow a finding about this time, after a space. Empty if the host adds nothing to it.
std::string host_remark(const Blame& blame, const HostReport& host);

// What to do about a stop. Whole sentences.
std::string step_for_stop(const Blame& blame, const HostReport& host, const StackTable& stacks,
                          const RuntimeTraits& runtime);

// Sentences to follow the step for any other time, after a space. Empty unless a stop may be what it really
// is.
std::string doubt_of_stop(const Blame& blame, const HostReport& host, const RuntimeTraits& runtime);

}  // namespace longpole
