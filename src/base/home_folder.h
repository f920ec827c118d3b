#pragma once

#include <string>

namespace longpole {

// Expands a leading "~" or "~user" as a shell does, for a path that no shell has seen. Throws UsageError if
// that folder is not known; the caller puts the setting's name in front of the message.
std::string with_home_expanded(const std::string& path);

}  // namespace longpole
