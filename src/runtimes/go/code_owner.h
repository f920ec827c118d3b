#pragma once

#include <string_view>

#include "model/stacks.h"

namespace longpole::go {

// Guesses whose code a Go function is, from its name and the path of its file.
Owner guess_owner(std::string_view function, std::string_view file);

}  // namespace longpole::go
