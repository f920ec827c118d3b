#include "model/name_hints.h"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "base/lower_case.h"
#include "base/text.h"

namespace longpole {

NameHints hints_in_name(std::string_view function) {
  const std::string name = lower_case(function.substr(function.rfind('/') + 1));
  const std::string_view last = std::string_view(name).substr(name.rfind('.') + 1);
  const auto has = [](std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [text](std::string_view word) { return contains(text, word); });
  };
  return {.retries = has(name, {"retry", "retrie", "backoff"}) && !has(name, {"retriev"}),
          .pauses = has(last, {"sleep", "delay", "pause"}) || last == "wait" || last == "waitasync",
          .acquires = has(last, {"acquire", "borrow"}) || has(name, {"semaphore", "pool).get"}),
          // Middleware that logs has whole requests under it.
          .logs = has(name, {"logger).", "logger.", "logwriter", "logsink"}) &&
                  !has(name, {".func", ".lambda", "servehttp", "roundtrip", "invoke", "sendasync"})};
}

}  // namespace longpole
