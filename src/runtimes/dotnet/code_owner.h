#pragma once

#include <string_view>

#include "model/stacks.h"

namespace longpole::dotnet {

// From a demangled name alone: a trace has no file paths.
Owner guess_owner(std::string_view function);

}  // namespace longpole::dotnet
