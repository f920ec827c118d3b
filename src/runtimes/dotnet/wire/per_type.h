#pragma once

#include <optional>
#include <vector>

#include "base/inline.h"
#include "runtimes/dotnet/wire/event.h"

namespace longpole::dotnet {

// Remembers one answer for each type of one TypeTable, since working it out costs more than most events do.
template <typename Answer>
class PerType {
 public:
  template <typename Ask>
  LONGPOLE_INLINE Answer get(const nettrace::EventType& type, Ask ask) {
    if (type.index < answers_.size()) [[likely]] {
      if (const std::optional<Answer>& answer = answers_[type.index]) return *answer;
    }
    return learn(type, ask);
  }

 private:
  template <typename Ask>
  [[gnu::noinline]] Answer learn(const nettrace::EventType& type, Ask ask) {
    if (type.index >= answers_.size()) answers_.resize(type.index + 1);
    return answers_[type.index].emplace(ask(type));
  }

  std::vector<std::optional<Answer>> answers_;
};

}  // namespace longpole::dotnet
