#include "model/request.h"

#include <fmt/format.h>

#include <array>
#include <charconv>

namespace longpole {

std::string RequestId::to_string() const {
  return std::to_string(subject) +
         (ordinal == 0 ? "" : "-" + std::to_string(ordinal == kBeforeTheFirst ? 0 : ordinal)) +
         (recording == 0 ? "" : fmt::format("@{:06x}", recording));
}

std::optional<RequestId> RequestId::parse(std::string_view text) {
  RequestId id;
  const char* end = text.data() + text.size();
  const char* at = std::from_chars(text.data(), end, id.subject).ptr;
  if (at != end && *at == '-') {
    at = std::from_chars(at + 1, end, id.ordinal).ptr;
    if (id.ordinal == 0) id.ordinal = kBeforeTheFirst;
  }
  if (at != end) std::from_chars(at + 1, end, id.recording, 16);
  if (id.to_string() != text) return std::nullopt;
  return id;
}

std::string_view name_of(Annotation::Type type) {
  constexpr std::array kNames{"region", "task", "log"};
  return kNames.at(index_of(type));
}

}  // namespace longpole
