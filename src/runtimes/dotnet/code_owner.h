#pragma once

#include <string_view>

#include "model/stacks.h"

namespace longpole::dotnet {

// From a demangled name alone: a trace has no file paths.
Owner guess_owner(std::string_view function);

// Whether a type, as the runtime spells it, is a client that gRPC's compiler wrote into the user's namespace.
bool is_generated_client(std::string_view type);

}  // namespace longpole::dotnet
