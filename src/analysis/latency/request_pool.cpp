#include "analysis/latency/request_pool.h"

#include <algorithm>

#include "base/hash.h"

namespace longpole {
namespace {

// Two readings of one event may differ by a few nanoseconds.
constexpr int kBlurBits = 9;

}  // namespace

// The tag is derived from the recording itself, so an id stays valid when other files are added or removed.
void RequestPool::set_origin(Nanos origin) {
  next().set_origin(origin);
  if (tag_ != 0) return;
  origin_ = origin;
  for (auto seed = static_cast<std::uint64_t>(origin); tag_ == 0 || !tags_.insert(tag_).second; ++seed) {
    tag_ = static_cast<std::uint32_t>(scramble(seed) & 0xffffff);
  }
}

void RequestPool::name_endpoint(EndpointId endpoint, std::string_view name) {
  if (endpoints_.size() >= kMaxEndpoints && !ids_.contains(name)) {
    name = "(other endpoints)";
    warnings_.add(Warning::too_many_endpoints);
  }
  const auto [entry, is_new] = ids_.try_emplace(std::string(name), id_at<EndpointId>(endpoints_.size()));
  if (is_new) endpoints_.push_back({std::string(name)});
  if (index_of(endpoint) >= pooled_ids_.size()) pooled_ids_.resize(index_of(endpoint) + 1);
  pooled_ids_[index_of(endpoint)] = entry->second;
}

bool RequestPool::offer(const Request& request) {
  const auto blurred = [this](Nanos time) { return static_cast<std::uint64_t>(origin_ + time) >> kBlurBits; };
  const std::uint64_t key =
      scramble(scramble(blurred(request.start + request.unseen)) + blurred(request.end));
  if (earlier_.contains(key)) {
    warnings_.add_once(Warning::duplicate_requests);
    return false;
  }
  if (seen_.size() < max_remembered_) seen_.push_back(key);
  return next().offer(pooled(request));
}

void RequestPool::take(const Request& request, const Path& path, std::vector<Annotation> annotations) {
  next().take(pooled(request), path, std::move(annotations));
}

Request RequestPool::pooled(Request request) const {
  if (request.endpoint != kUnknownEndpoint) request.endpoint = pooled_ids_.at(index_of(request.endpoint));
  request.id.recording = tag_;
  request.replica = replica_;
  return request;
}

std::uint32_t RequestPool::end_recording(const RequestCatalog& catalog) {
  for (std::size_t index = 0; index < std::min(catalog.endpoints.size(), pooled_ids_.size()); ++index) {
    Endpoint& endpoint = endpoints_[index_of(pooled_ids_[index])];
    endpoint.listed |= catalog.endpoints[index].listed;
    were_jobs_.resize(endpoints_.size());
    if (catalog.endpoints[index].is_job) were_jobs_[index_of(pooled_ids_[index])] = true;
    for (const EndpointId fallback : catalog.endpoints[index].fallbacks) {
      const EndpointId id = pooled_ids_.at(index_of(fallback));
      if (std::ranges::count(endpoint.fallbacks, id) == 0) endpoint.fallbacks.push_back(id);
    }
  }
  partial_requests_ += catalog.partial_requests;
  if (!catalog.endpoints.empty())
    signs_ = {signs_.tasks || catalog.signs.tasks, signs_.http || catalog.signs.http};
  pool_ = std::max(pool_, catalog.pool);
  host_.add(catalog.host);
  if (earlier_.size() + seen_.size() > max_remembered_) earlier_.clear();
  earlier_.insert(seen_.begin(), seen_.end());
  seen_.clear();
  pooled_ids_.clear();
  return std::exchange(tag_, 0);
}

// In a quiet moment, a service's background jobs are all that it does, and look like its requests.
RequestCatalog RequestPool::catalog() const {
  RequestCatalog catalog{endpoints_, signs_, partial_requests_, pool_, host_};
  for (std::size_t index = 0; index < were_jobs_.size(); ++index)
    catalog.endpoints[index].listed &= !were_jobs_[index];
  return catalog;
}

}  // namespace longpole
