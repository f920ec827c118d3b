#include "queries/sources/pprof_capture.h"

#include <fmt/format.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "formats/pprof/heap_text.h"
#include "formats/pprof/reader.h"
#include "io/decompression.h"
#include "io/read_to_end.h"
#include "runtimes/go/live/page.h"

namespace longpole {
namespace {

class SourceInMemory final : public ByteSource {
 public:
  explicit SourceInMemory(Bytes bytes) : rest_(bytes) {}
  Bytes next() override { return std::exchange(rest_, {}); }

 private:
  Bytes rest_;
};

template <class Source>
std::vector<std::uint8_t> whole_profile(Source& source, const std::string& name) {
  return read_to_end(source, kMaxProfileBytes, name, "a pprof profile");
}

pprof::Profile parse_profile(Bytes bytes, const std::string& name) {
  try {
    return pprof::read_profile(bytes);
  } catch (const pprof::PastLimit& limit) {
    throw Error(fmt::format("{} is past longpole's limit of {}", name, limit.what()),
                "Take a shorter profile, or open this one with: go tool pprof FILE");
  } catch (const pprof::Damage& damage) {
    throw Error(
        fmt::format("{} is a damaged pprof profile: {}", name, damage.what()),
        pprof::is_heap_text(as_text(bytes))
            ? "Save it again, with nothing else in the file: curl -o FILE http://HOST:6060/debug/pprof/heap"
            : "A profile's names come at its end, so it is of use only whole. Fetch or copy it again, as "
              "binary.");
  }
}

}  // namespace

pprof::Profile read_pprof(Input& input) {
  pprof::Profile profile = parse_profile(whole_profile(input, input.name()), input.name());
  input.keep();
  input.warnings().add_all(profile.warnings);
  return profile;
}

std::string read_pprof_bytes(Input& input) {
  const std::vector<std::uint8_t> bytes = whole_profile(input, input.name());
  const std::string_view text = as_text(bytes);
  return pprof::is_heap_text(text) ? pprof::translate_heap_text(text, input.warnings()) : std::string(text);
}

FetchedProfile fetch_pprof(const GoEndpoint& endpoint, std::string_view page, std::string_view query,
                           Nanos timeout, const StopFlag& stop) {
  Warnings unheeded;  // Broken compression shows as a damaged profile.
  const std::string name = "the answer from " + endpoint.page(page).to_string();
  FetchedProfile fetched{whole_profile(*open_go_page(endpoint, page, query, timeout, stop), name)};
  PeekedSource source(decompressed(std::make_unique<SourceInMemory>(fetched.as_sent), name, unheeded).source,
                      kRecognizedPrefix);
  if (recognize(source.start()) != Format::pprof)
    throw Error(fmt::format("{} is {}", name, describe_answer(endpoint, source.start())), kNotThePprofPages);
  fetched.uncompressed = whole_profile(source, name);
  fetched.profile = parse_profile(fetched.uncompressed, name);
  return fetched;
}

}  // namespace longpole
