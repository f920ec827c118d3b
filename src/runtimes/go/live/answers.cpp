#include "runtimes/go/live/answers.h"

#include <fmt/format.h>

#include "base/secrets.h"
#include "io/decompression.h"
#include "recording/profiles/pprof_input.h"
#include "runtimes/go/wire/file_type.h"

namespace longpole::go {
namespace {

class SourceInMemory final : public ByteSource {
 public:
  explicit SourceInMemory(Bytes bytes) : rest_(bytes) {}
  Bytes next() override { return std::exchange(rest_, {}); }

 private:
  Bytes rest_;
};

}  // namespace

FileType type_of_answer(const PprofEndpoint& endpoint, Bytes start) {
  if (std::optional<FileType> trace = go_trace::recognize(start)) return std::move(*trace);
  FileType type = file_type_of(start);
  const std::string safe =
      without_echoes(std::string(as_text(start)), endpoint.http.secrets_for(endpoint.base));
  type.description = file_type_of(as_bytes(safe)).description;
  if (type.format == Format::html || type.format == Format::json || type.format == Format::text)
    type.remedy = kNotThePprofPages;
  return type;
}

FetchedProfile fetch_pprof(const PprofEndpoint& endpoint, std::string_view page, std::string_view query,
                           Nanos timeout, const StopFlag& stop) {
  const std::string name = "the answer from " + endpoint.page(page).to_string();
  FetchedProfile fetched{read_whole_profile(*open_page(endpoint, page, query, timeout, stop), name)};
  // Broken compression shows as a damaged profile.
  PeekedSource source(decompressed(std::make_unique<SourceInMemory>(fetched.as_sent), name).source,
                      kRecognizedPrefix);
  if (const FileType type = type_of_answer(endpoint, source.start()); type.format != Format::pprof)
    throw Error(fmt::format("{} is {}", name, type.description), kNotThePprofPages);
  fetched.uncompressed = read_whole_profile(source, name);
  fetched.profile = parse_profile(fetched.uncompressed, name);
  return fetched;
}

}  // namespace longpole::go
