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
#include "model/stacks.h"
#include "recording/memory_room.h"
#include "recording/whole_input.h"

namespace longpole {
namespace {

constexpr WholeInput::Kind kProfileFile{"a pprof profile", std::uint64_t{256} << 20,
                                        [](std::uint64_t size) { return 4 * size; }};

// What the commands take beside the profile itself, as measured: for each stack, name, sample and object
// size.
std::uint64_t bytes_to_analyse(const pprof::Census& census) {
  return 100 * std::min<std::uint64_t>(census.frames, StackTable::kMaxStacks) + 200 * census.functions +
         40 * census.locations + 16 * census.lines + 8 * census.samples +
         100 * std::min(census.samples, census.labels);
}

}  // namespace

std::vector<std::uint8_t> read_whole_profile(ByteSource& source, const std::string& name) {
  return read_to_end(source, kProfileFile.limit, name, kProfileFile.name);
}

pprof::Profile parse_profile(Bytes bytes, const std::string& name) {
  const auto check_room = [&](const pprof::Census& census) {
    const std::uint64_t need = bytes.size() + census.bytes_in_memory() + bytes_to_analyse(census);
    if (MemoryRoom room(bytes.size()); !room.fits(need)) {
      room.refuse(need, name, counted(census.samples, "sample") + " with " + counted(census.frames, "frame"),
                  "Or take a shorter profile.");
    }
  };
  try {
    return pprof::read_profile(bytes, check_room);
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
  pprof::Profile profile = parse_profile(WholeInput(input, kProfileFile).bytes(), input.name());
  input.keep();
  profile.is_cut |= input.ended_by(Warning::truncated);
  input.warnings().add_all(profile.warnings);
  return profile;
}

std::string read_pprof_bytes(Input& input) {
  const WholeInput whole(input, kProfileFile);
  const std::string_view text = as_text(whole.bytes());
  std::optional<pprof::TranslatedText> translated = pprof::translate_text(text);
  return translated ? std::move(translated->profile) : std::string(text);
}

}  // namespace longpole
