#pragma once

#include <memory>
#include <string_view>

#include "base/stop_flag.h"
#include "io/byte_source.h"
#include "runtimes/go/live/endpoint.h"

namespace longpole::go {

// One of a Go service's pprof pages, which must arrive whole within `timeout`. This and next() throw Error,
// or HttpCancelled once `stop` is raised.
std::unique_ptr<ByteSource> open_page(const PprofEndpoint& endpoint, std::string_view name,
                                      std::string_view query, Nanos timeout, const StopFlag& stop);

}  // namespace longpole::go
