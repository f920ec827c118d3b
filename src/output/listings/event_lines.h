#pragma once

#include <string>

#include "base/warnings.h"
#include "model/listed_event.h"
#include "output/text/text_style.h"

namespace longpole {

// One line, and one more for each frame of its stacks.
std::string event_text(const ListedEvent& event, const StackTable& stacks, bool with_stacks, TextStyle style);
std::string event_json(const ListedEvent& event, const StackTable& stacks, bool with_stacks);
// The last line of a list of events, if there are warnings.
std::string warnings_json(const Warnings& warnings);

}  // namespace longpole
