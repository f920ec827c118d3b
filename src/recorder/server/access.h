// Who may use the snapshot routes. Snapshots hold URLs and stacks.
#pragma once

#include <optional>
#include <string>

#include "net/http_server.h"

namespace longpole {

class SnapshotAccess {
 public:
  // `token_file` may be empty. Throws Error, which never quotes the file.
  SnapshotAccess(const std::string& token_file, bool is_loopback);

  // Nobody can use them.
  [[nodiscard]] bool is_closed() const { return token_.empty() && !is_loopback_; }
  // Nothing if the request may go on.
  [[nodiscard]] std::optional<HttpResponse> refusal(const HttpRequest& request) const;

 private:
  std::string token_;
  bool is_loopback_;
};

}  // namespace longpole
