// What the summary beside a snapshot knows, and the snapshot itself does not.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/request.h"

namespace longpole {

struct SnapshotNote {
  struct SlowRequest {
    std::string endpoint;
    std::optional<RequestId> id;  // None if it was still running, or began before the snapshot.
    Nanos duration = 0;
    bool is_unfinished = false;
  };
  // How much one function has added to a Go heap since the recorder attached.
  struct Growth {
    std::string function;
    std::uint64_t bytes = 0;
  };

  std::string file;
  std::string target;
  std::string time;
  std::string trigger;
  std::string reason;
  std::string answer;
  std::optional<SlowRequest> request;
  std::vector<Growth> heap_growth;
  std::vector<std::pair<std::string, std::string>> warnings;  // Codes and messages.
  std::string host;                                           // Empty if the summary does not record it.
};

}  // namespace longpole
