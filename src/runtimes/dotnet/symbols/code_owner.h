#pragma once

#include <string_view>

#include "model/stacks.h"

namespace longpole::dotnet {

inline constexpr std::string_view kGrpcHandlers = "Grpc.AspNetCore.Server.Internal.CallHandlers.";

// Guesses from the demangled name alone, since a trace has no file paths.
Owner guess_owner(std::string_view function);

// The same for another profiler's frame. Pyroscope writes "System.IO!File.Open", or "!.Concat" for a method
// of a built-in type, and gives the assembly as the file.
Owner guess_owner_in_profile(std::string_view function, std::string_view assembly);

// Whether a profile with this function is of a .NET process.
bool is_managed_name(std::string_view function);

// Whether a type, as the runtime spells it, is a client that gRPC's compiler wrote into the user's namespace.
bool is_generated_client(std::string_view type);

// Whether a method is one that the compiler added, such as the stub through which an async method calls its
// base.
bool is_compilers_method(std::string_view method);

// Whether a dynamic method that this method calls was emitted by a library for itself, as by a serializer, a
// container or a compiled Regex. One that the user's code calls, or LINQ or reflection, is the user's.
bool emits_own_methods(std::string_view caller, Owner owner);

// Whether a library's method hands a request on down its pipeline.
bool dispatches(std::string_view function);

}  // namespace longpole::dotnet
