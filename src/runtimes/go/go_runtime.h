#pragma once

#include "runtimes/runtime.h"

namespace longpole::go {

const Runtime& runtime();

}  // namespace longpole::go
