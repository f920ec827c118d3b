// What --listen serves. No route waits for a target or for a snapshot to be written.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "net/http_server.h"
#include "recorder/server/access.h"
#include "recorder/snapshots/snapshot_store.h"
#include "recorder/target_status.h"

namespace longpole {

class Routes {
 public:
  // More requests for snapshots per minute would push an incident's snapshots off the disk.
  static constexpr std::size_t kOrdersAMinute = 20;

  Routes(std::vector<TargetStatus*> targets, const SnapshotStore& store, SnapshotAccess access)
      : targets_(std::move(targets)), store_(store), access_(std::move(access)) {}

  HttpResponse answer(const HttpRequest& request);

 private:
  [[nodiscard]] HttpResponse health() const;
  [[nodiscard]] HttpResponse list_snapshots() const;
  [[nodiscard]] HttpResponse send_snapshot(std::string_view name) const;
  HttpResponse order_snapshots(std::string query);

  std::vector<TargetStatus*> targets_;
  const SnapshotStore& store_;
  SnapshotAccess access_;
  std::deque<Nanos> ordered_at_;
};

}  // namespace longpole
