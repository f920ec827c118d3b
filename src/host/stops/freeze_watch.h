// Sees a whole process stand still: stopped by a signal or a debugger, or by its cgroup's freezer.
#pragma once

#include <filesystem>
#include <optional>

#include "host/counter_file.h"
#include "model/host_evidence.h"

namespace longpole {

class FreezeWatch {
 public:
  // Takes the process's own folder for the freezer.
  void follow(const std::filesystem::path& folder);

  // `state` is the process's own, and `has_run` says that it has used CPU time since `from`. Returns a stop
  // as it ends.
  std::optional<Stop> poll(Nanos from, Nanos now, char state, bool has_run);
  // Nothing tells when a freeze ends, so it is read often meanwhile. kForever if there is none.
  [[nodiscard]] Nanos next_reading(Nanos now) const;

 private:
  CounterFile freezer_;
  Nanos active_from_ = 0;  // The start of the latest interval in which the process ran.
  std::optional<Nanos> frozen_from_;
};

}  // namespace longpole
