#include "capture/pprof_capture.h"

#include <fmt/format.h>

#include <string>
#include <vector>

#include "formats/pprof/reader.h"
#include "sources/decompression.h"
#include "sources/go_page.h"
#include "sources/read_to_end.h"

namespace longpole {
namespace {

template <class Source>
pprof::Profile load(Source& source, const std::string& name) {
  const std::vector<std::uint8_t> bytes = read_to_end(source, kMaxProfileBytes, name, "a pprof profile");
  try {
    return pprof::read_profile(bytes);
  } catch (const pprof::Damage& damage) {
    throw Error(
        fmt::format("{} is a damaged pprof profile: {}", name, damage.what()),
        "A profile's names come at its end, so it is of use only whole. Fetch or copy it again, as binary.");
  }
}

}  // namespace

pprof::Profile read_pprof(Input& input) {
  pprof::Profile profile = load(input, input.name());
  input.keep();
  return profile;
}

pprof::Profile fetch_pprof(const GoEndpoint& endpoint, std::string_view page, std::string_view query,
                           Nanos timeout, const StopFlag& stop) {
  Warnings unheeded;  // Broken compression shows as a damaged profile.
  const std::string name = "the answer from " + endpoint.page(page).to_string();
  PeekedSource source(decompressed(open_go_page(endpoint, page, query, timeout, stop), name, unheeded).source,
                      kRecognizedPrefix);
  if (const Format format = recognize(source.start()); format != Format::pprof) {
    throw Error(fmt::format("{} is {}", name, describe(format, source.start())), kNotThePprofPages);
  }
  return load(source, name);
}

}  // namespace longpole
