// Checks that what a service's pprof pages send is what was asked for.
#pragma once

#include <string>
#include <vector>

#include "formats/file_format.h"
#include "formats/pprof/profile.h"
#include "runtimes/go/live/page.h"

namespace longpole::go {

inline constexpr const char* kNotThePprofPages =
    "Something other than net/http/pprof answered, perhaps a login page or a catch-all route. Check the port "
    "and the path prefix, or pass credentials with --header.";

// The description may quote the answer's first words, but none of the secrets that we sent.
FileType type_of_answer(const PprofEndpoint& endpoint, Bytes start);

struct FetchedProfile {
  std::vector<std::uint8_t> as_sent;
  std::vector<std::uint8_t> uncompressed;
  pprof::Profile profile;
};
// Throws Error or HttpCancelled.
FetchedProfile fetch_pprof(const PprofEndpoint& endpoint, std::string_view page, std::string_view query,
                           Nanos timeout, const StopFlag& stop);

}  // namespace longpole::go
