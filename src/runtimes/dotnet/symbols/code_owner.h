#pragma once

#include <string_view>

#include "model/stacks.h"

namespace longpole::dotnet {

// Guesses from the demangled name alone, since a trace has no file paths.
Owner guess_owner(std::string_view function);

// The same for another profiler's frame. Pyroscope writes "System.IO!File.Open", or "!.Concat" for a method
// of a built-in type, and gives the assembly as the file.
Owner guess_owner_in_profile(std::string_view function, std::string_view assembly);

// Whether a profile with this function is of a .NET process.
bool is_managed_name(std::string_view function);

// Whether a type, as the runtime spells it, is a client that gRPC's compiler wrote into the user's namespace.
bool is_generated_client(std::string_view type);

}  // namespace longpole::dotnet
