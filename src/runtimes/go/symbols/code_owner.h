#pragma once

#include <string_view>

#include "model/stacks.h"

namespace longpole::go {

// The folder of the standard library's sources, such as "/usr/lib/go/src/", if this frame reveals it. Builds
// with -trimpath have none.
std::string_view standard_folder_in(std::string_view function, std::string_view file);

// Guesses whose code a Go function is, from its name and the path of its file. With `standard_folder`, from
// another frame of the same program, it knows the standard packages of any release.
Owner guess_owner(std::string_view function, std::string_view file, std::string_view standard_folder = {});

// "main.serve" for "main.serve.func1.2", and for the other closures that the compiler names after it. Empty
// for any other function.
std::string_view enclosing_function(std::string_view function);

}  // namespace longpole::go
