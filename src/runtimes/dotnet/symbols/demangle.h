// Turns the names that the C# compiler and the runtime make up back into the ones in the source.
#pragma once

#include <string>
#include <string_view>

namespace longpole::dotnet {

// "Shop.Cart+<LoadAsync>d__3" and "MoveNext" give "Shop.Cart.LoadAsync". A lambda is its method's name and
// ".lambda" with a number, so that two handlers declared in one method stay apart.
std::string demangle_method(std::string_view type, std::string_view method);

// "Shop.Cart.Load" for "Shop.Cart.Load.lambda2". Empty for any other method.
std::string_view enclosing_method(std::string_view demangled);

// The name by which the runtime announces an async method that this type runs: "<LoadAsync>d__3".
std::string_view state_machine_name(std::string_view type);

// "List`1[System.Int32]" gives "List<System.Int32>".
std::string demangle_type(std::string_view type);

}  // namespace longpole::dotnet
