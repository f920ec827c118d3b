#pragma once

#include <memory>

#include "recorder/connection.h"
#include "runtimes/go/live/endpoint.h"

namespace longpole {

std::unique_ptr<Target> make_go_target(GoEndpoint endpoint, Nanos longest_capture);

}  // namespace longpole
