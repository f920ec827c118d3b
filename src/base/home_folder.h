#pragma once

#include <string>

namespace longpole {

// Reads a leading "~" or "~user" as a shell does, for a path that no shell has seen. Throws UsageError if
// that folder is not known, with a cause that reads on from the setting's name.
std::string with_home_expanded(const std::string& path);

}  // namespace longpole
