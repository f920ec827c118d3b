#include "analysis/latency/request_picker.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace longpole {

namespace {

std::pair<bool, Nanos> slowness_of(const Request& request) {
  return {!request.is_unfinished, request.duration()};
}

}  // namespace

bool RequestPicker::is_sighted(const Request& request) const {
  const auto is_at = [this](Nanos time, Nanos on_clock) { return std::abs(origin_ + time - on_clock) <= 50; };
  const auto& seen = wanted_.sighting;
  return seen &&
         (is_at(request.start, seen->start) || (!request.is_unfinished && is_at(request.end, seen->end)));
}

bool RequestPicker::offer(const Request& request) {
  is_for_others_ = others_.offer(request);
  is_candidate_ = is_wanted(request);
  return is_for_others_ || is_candidate_;
}

bool RequestPicker::offer_partial(const Request& request) {
  is_for_others_ = false;
  is_candidate_ =
      request.endpoint != kUnknownEndpoint && (request.is_unfinished || wanted_.id) && is_wanted(request);
  return is_candidate_;
}

bool RequestPicker::is_wanted(const Request& request) {
  const auto fits = [](const std::string& wanted, const std::string& own) {
    return wanted.empty() || wanted == own;
  };
  auto& longest = longest_.try_emplace(request.endpoint, false, -1).first->second;
  if (!fits(wanted_.labels.trace_id, labels_.trace_id) || !fits(wanted_.labels.url_path, labels_.url_path))
    return false;
  const bool is_longest = slowness_of(request) > longest;
  if (is_longest) longest = slowness_of(request);
  if (wanted_.sighting) return is_sighted(request);
  if (!wanted_.id) return is_longest;
  // An id with a pool's recording tag also works when that file is read on its own.
  return request.id == RequestId{wanted_.id->subject, wanted_.id->ordinal,
                                 request.id.recording == 0 ? 0 : wanted_.id->recording};
}

void RequestPicker::take(const Request& request, const Path& path, std::vector<Annotation> annotations) {
  if (is_for_others_) others_.take(request, path, {});
  if (is_candidate_) candidates_[request.endpoint] = {request, {}, path, {}, std::move(annotations), labels_};
}

std::optional<RequestDetail> RequestPicker::pick(const RequestCatalog& catalog,
                                                 const std::optional<std::string>& only) const {
  const RequestDetail* best = nullptr;
  for (const auto& [id, candidate] : candidates_) {
    const Endpoint& endpoint = catalog.endpoints[index_of(id)];
    if ((!wanted_.id && !wanted_.sighting && !endpoint.listed) || (only && endpoint.name != *only)) continue;
    if (best == nullptr || slowness_of(candidate.request) > slowness_of(best->request)) best = &candidate;
  }
  if (best == nullptr) return std::nullopt;
  RequestDetail detail = *best;
  detail.endpoint = catalog.endpoints[index_of(detail.request.endpoint)].name;
  const std::shared_ptr<const Blamer> blamer = others_.make_blamer();
  detail.blamed = blamer->frames_to_blame(detail.path);
  detail.blamed_by_leg = blamer->frames_by_leg(detail.path);
  return detail;
}

}  // namespace longpole
