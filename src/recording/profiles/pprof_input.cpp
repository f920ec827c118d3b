#include "recording/profiles/pprof_input.h"

#include <fmt/format.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "formats/pprof/goroutine_text.h"
#include "formats/pprof/heap_text.h"
#include "formats/pprof/reader.h"
#include "io/read_to_end.h"

namespace longpole {
namespace {

constexpr std::string_view kKindOfFile = "a pprof profile";

}  // namespace

std::vector<std::uint8_t> read_whole_profile(ByteSource& source, const std::string& name) {
  return read_to_end(source, kMaxProfileBytes, name, kKindOfFile);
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
        pprof::is_goroutine_text(as_text(bytes))
            ? "Save it again, whole: curl -o FILE 'http://HOST:6060/debug/pprof/goroutine?debug=2'"
        : pprof::is_heap_text(as_text(bytes))
            ? "Save it again, with nothing else in the file: curl -o FILE http://HOST:6060/debug/pprof/heap"
            : "A profile's names come at its end, so it is of use only whole. Fetch or copy it again, as "
              "binary.");
  }
}

pprof::Profile read_pprof(Input& input) {
  pprof::Profile profile =
      parse_profile(read_to_end(input, kMaxProfileBytes, input.name(), kKindOfFile), input.name());
  input.keep();
  profile.is_cut |= input.ended_by(Warning::truncated);
  input.warnings().add_all(profile.warnings);
  return profile;
}

std::string read_pprof_bytes(Input& input) {
  const std::vector<std::uint8_t> bytes = read_to_end(input, kMaxProfileBytes, input.name(), kKindOfFile);
  const std::string_view text = as_text(bytes);
  return pprof::translate_text(text).value_or(pprof::TranslatedText{std::string(text)}).profile;
}

}  // namespace longpole
