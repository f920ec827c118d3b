#pragma once

#include "runtimes/runtime.h"

namespace longpole::dotnet {

const Runtime& runtime();

}  // namespace longpole::dotnet
