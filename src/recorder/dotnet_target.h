#pragma once

#include <memory>
#include <string>

#include "recorder/connection.h"

namespace longpole {

// A process id; or a name, or the absolute path of a socket or its folder, by which the process is found
// again after a restart. Throws UsageError.
std::unique_ptr<Target> make_dotnet_target(const std::string& text);

}  // namespace longpole
