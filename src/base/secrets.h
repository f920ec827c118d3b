// The one place that knows what a secret looks like. Every Error and every warning passes through it.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace longpole {

// Hides the credentials and the query of each word that looks like a URL, whether or not it is a valid one.
std::string without_secrets(std::string_view message);

// The same for one of longpole's own arguments, which may contain blanks. A header keeps only its name.
std::string argument_without_secrets(std::string_view argument);

// Hides each of the `sent` secrets in a server's reply, which may repeat them.
std::string without_echoes(std::string words, std::span<const std::string> sent);

// The start of a .NET process's command line that names its program and its main assembly.
std::string_view without_arguments(std::string_view command_line);

}  // namespace longpole
