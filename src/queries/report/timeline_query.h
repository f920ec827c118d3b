// Reads the records that have a time: requests, collections, and what goroutines or threads did.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/report/timeline_selection.h"
#include "queries/latency/latency_query.h"
#include "queries/sources/recordings.h"

namespace longpole {

// Each callback also gets the name of the recording. A request comes with the number of requests that its
// path stands for.
struct RecordVisitor {
  std::function<void(const RequestDetail&, std::uint64_t weight, const std::string&)> on_request;
  std::function<void(const Collection&, const std::string&)> on_collection;
};

// Both throw Error if there is nothing to pass on.
void read_records(const Recordings& recordings, const LatencyQuery& query, bool with_all_paths,
                  const RecordVisitor& visitor, StackTable& stacks, Warnings& warnings);
std::vector<SelectedTimeline> select_timelines(const Recordings& recordings, const LatencyQuery& query,
                                               StackTable& stacks, Warnings& warnings);

}  // namespace longpole
