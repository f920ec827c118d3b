// Keeps this process alive whatever happens to its work, as Kubernetes needs: a pod is out of service while
// any of its containers is down.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/time.h"

namespace longpole {

// Forks, so call it before there is a second thread. In the child it returns nothing, and the caller goes on
// to do the work. The parent passes signals on, and forks again whenever the child ends, until it is told to
// stop or `ends_at` has come; it then returns the last child's exit code. `say` is told of each restart.
std::optional<int> supervise(Nanos ends_at, const std::function<void(std::string_view)>& say);

}  // namespace longpole
