// The functions of the runtime and of common libraries that show what a parked goroutine waits for.
#pragma once

#include <string_view>

#include "model/kind.h"
#include "model/wait_on.h"

namespace longpole::go {

// The kind of wait that a call of `function` parks a goroutine in; Kind::other if it is none that we know.
Kind kind_of_wait_in(std::string_view function);

// What a wait of this kind is for, if `function` is among the library frames that led to it.
WaitOn wait_on_in(std::string_view function, Kind kind);

// Of two signs in one stack, the one that says more.
WaitOn more_telling(WaitOn one, WaitOn other);

}  // namespace longpole::go
