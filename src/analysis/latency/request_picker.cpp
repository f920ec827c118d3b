#include "analysis/latency/request_picker.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace longpole {

void RequestPicker::name_endpoint(EndpointId endpoint, std::string_view /*name*/, RequestOrigin origin) {
  origins_[endpoint] = origin;
}

bool RequestPicker::is_sighted(const Request& request) const {
  const auto is_at = [this](Nanos time, Nanos on_clock) { return std::abs(origin_ + time - on_clock) <= 50; };
  const auto& seen = wanted_.sighting;
  return seen && (is_at(request.start, seen->start) || is_at(request.end, seen->end)) &&
         origins_.at(request.endpoint) == seen->origin;
}

bool RequestPicker::offer(const Request& request) {
  is_for_others_ = others_.offer(request);
  is_candidate_ = is_wanted(request);
  return is_for_others_ || is_candidate_;
}

bool RequestPicker::offer_unfinished(const Request& so_far, bool trace_has_ended) {
  is_for_others_ = false;
  is_candidate_ = trace_has_ended && is_sighted({so_far.endpoint, so_far.id, so_far.start, -kSecond});
  return is_candidate_;
}

bool RequestPicker::is_wanted(const Request& request) {
  const auto fits = [](const std::string& wanted, const std::string& own) {
    return wanted.empty() || wanted == own;
  };
  Nanos& longest = longest_.try_emplace(request.endpoint, -1).first->second;
  if (!fits(wanted_.labels.trace_id, labels_.trace_id) || !fits(wanted_.labels.url_path, labels_.url_path))
    return false;
  const bool is_longest = request.duration() > longest;
  if (is_longest) longest = request.duration();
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
    if (best == nullptr || candidate.request.duration() > best->request.duration()) best = &candidate;
  }
  if (best == nullptr) return std::nullopt;
  RequestDetail detail = *best;
  detail.endpoint = catalog.endpoints[index_of(detail.request.endpoint)].name;
  detail.blamed = others_.make_blamer()->frames_to_blame(detail.path);
  return detail;
}

}  // namespace longpole
