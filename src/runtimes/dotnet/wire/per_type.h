#pragma once

#include <optional>
#include <vector>

#include "runtimes/dotnet/wire/event.h"

namespace longpole::dotnet {

// Remembers one answer for each type of one TypeTable, since working it out costs more than most events do.
template <typename Answer>
class PerType {
 public:
  template <typename Ask>
  Answer get(const nettrace::EventType& type, const Ask& ask) {
    if (type.index >= answers_.size()) answers_.resize(type.index + 1);
    std::optional<Answer>& answer = answers_[type.index];
    if (!answer) answer = ask(type);
    return *answer;
  }

 private:
  std::vector<std::optional<Answer>> answers_;
};

}  // namespace longpole::dotnet
