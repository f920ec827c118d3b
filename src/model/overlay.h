#pragma once

#include "base/time.h"
#include "model/kind.h"
#include "model/stacks.h"

namespace longpole {

// A time in which something outside a request held it up, such as a pause of the whole process.
struct Overlay {
  Nanos start = 0;
  Nanos end = 0;
  Kind kind = Kind::gc_pause;
  StackId culprit{};  // The code that set it off.
  TextId reason{};
};

}  // namespace longpole
