#pragma once

#include <string>

#include "base/time.h"

namespace longpole {

// "24.0 s"; or "24.0 s recorded over 3610 s", if the gaps between recordings are over a tenth of the whole.
inline std::string recorded_in_words(Nanos recorded, Nanos gaps) {
  if (gaps <= (recorded + gaps) / 10) return format_duration(recorded);
  return format_duration(recorded) + " recorded over " + format_duration(recorded + gaps);
}

}  // namespace longpole
