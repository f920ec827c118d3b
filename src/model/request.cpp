#include "model/request.h"

#include <array>
#include <charconv>

namespace longpole {

std::string RequestId::to_string() const {
  return std::to_string(subject) + (ordinal == 0 ? "" : "-" + std::to_string(ordinal));
}

std::optional<RequestId> RequestId::parse(std::string_view text) {
  RequestId id;
  const char* end = text.data() + text.size();
  const char* dash = std::from_chars(text.data(), end, id.subject).ptr;
  if (dash != end) std::from_chars(dash + 1, end, id.ordinal);
  if (id.to_string() != text) return std::nullopt;
  return id;
}

std::string_view name_of(Annotation::Type type) {
  constexpr std::array kNames{"region", "task", "log"};
  return kNames.at(index_of(type));
}

}  // namespace longpole
