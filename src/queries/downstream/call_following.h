// Matches the calls between some services' recordings, so that the first one's paths can follow them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/downstream/service_graph.h"
#include "queries/downstream/joint_capture.h"
#include "queries/latency/request_finding.h"

namespace longpole {

struct FollowingOptions {
  RequestOptions requests;  // What a request is in the first service. In the others it is found as usual.
  std::vector<std::string> app_prefixes;
};

// Reads each recording once. A service that no call can be followed into gets a warning that says why. Null
// if there is no downstream service to follow into.
std::shared_ptr<const ServiceGraph> match_calls(const Recordings& own,
                                                std::span<const DownstreamRecordings> downstream,
                                                const FollowingOptions& options, Warnings& warnings);

// The same requests, with their paths continued in their callees. With no graph, it is `source` itself.
RequestSource following_calls(RequestSource source, std::shared_ptr<const ServiceGraph> graph);

}  // namespace longpole
