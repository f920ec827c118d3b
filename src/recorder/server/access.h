// Who may use the snapshot routes. Snapshots hold URLs and stacks.
#pragma once

#include <optional>
#include <string>

#include "net/http_server.h"

namespace longpole {

class SnapshotAccess {
 public:
  // `token_file` may be empty. Throws Error, which never quotes the file's content.
  SnapshotAccess(const std::string& token_file, bool is_loopback);

  // Whether nobody can use the snapshot routes.
  [[nodiscard]] bool is_closed() const { return token_.empty() && !is_loopback_; }
  // Returns nothing if the request is allowed.
  [[nodiscard]] std::optional<HttpResponse> refusal(const HttpRequest& request) const;

 private:
  std::string token_;
  bool is_loopback_;
};

}  // namespace longpole
