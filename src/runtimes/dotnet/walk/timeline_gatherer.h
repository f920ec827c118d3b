// Finds the calls that took part in a request: those on its path, and the awaits that ran beside it.
#pragma once

#include "model/request.h"
#include "model/request_timeline.h"
#include "runtimes/dotnet/walk/path_walker.h"

namespace longpole::dotnet {

// Offers a request to the sink, and walks its path and gathers its timeline if the sink wants them.
void offer_and_walk(const Request& request, const RequestSteps& steps, History& history, PathWalker& walker,
                    RequestSink& sink);

}  // namespace longpole::dotnet
