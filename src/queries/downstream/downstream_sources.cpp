#include "queries/downstream/downstream_sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/secrets.h"
#include "io/file_identity.h"
#include "queries/sources/folders.h"
#include "recording/host_file.h"
#include "recording/snapshot_notes.h"
#include "runtimes/registry.h"

namespace longpole {
namespace {

constexpr std::size_t kMostDownstream = 32;

// What follows a URL's host, less the usual pages.
std::string_view port_and_prefix(std::string_view url, const Target& target) {
  const std::string name = target.name();
  url = url.substr(0, std::min(url.find("/debug/pprof"), url.find('?')));
  const std::size_t port = url.rfind(name.substr(std::min(name.rfind(':'), name.size())));
  url = url.substr(port == std::string_view::npos ? 0 : port);
  return url.substr(0, url.find_last_not_of('/') + 1);
}

std::optional<ProcessId> process_behind(Target& target) {
  Warnings unheeded;
  try {
    const std::optional<Process> process = target.local_process(unheeded);
    return process ? std::optional(process->pid) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // Recording it will say why.
  }
}

// Two ports of one process can be two services, as they are behind a port forwarder.
bool is_same_service(const SourceOptions& one, const SourceOptions& other) {
  if (one.source == other.source) return true;
  const std::unique_ptr<Target> first = parse_target(one);
  const std::unique_ptr<Target> second = parse_target(other);
  if (!first || !second) return !first && !second && is_same_file(one.source, other.source);
  if (first->is_url() && second->is_url()) {
    if (port_and_prefix(one.source, *first) != port_and_prefix(other.source, *second)) return false;
    if (first->name() == second->name()) return true;
  }
  const std::optional<ProcessId> process = process_behind(*first);
  return process && process == process_behind(*second);
}

// These options say where the first service is, or where its recording goes.
SourceOptions options_for(const std::string& source, SourceOptions own) {
  own.source = source;
  own.may_be_file = true;
  own.save.clear();
  own.cache_series = {};
  own.http.unix_socket.clear();
  own.host.pid.reset();
  return own;
}

DownstreamSource resolve(const std::string& given, const SourceOptions& own) {
  const std::string shown = without_secrets(given);
  SourceOptions source = options_for(snapshot_for(given), own);
  std::vector<std::string> files;
  try {
    files = expand_folders(std::array{source.source}, kTraces);
  } catch (const Error&) {
    // A folder without recordings may have a service's socket.
    if (!parse_target(source)) throw;
  }
  if (const std::unique_ptr<Target> target =
          files.size() > 1 || (!files.empty() && files.front() != source.source) ? nullptr
                                                                                 : parse_target(source)) {
    source.without_cpu_profiler &= target->runtime().traits().has_own_profiler;
    return {{shown, target->name()}, {source}};
  }
  const std::filesystem::path path = shown.substr(0, shown.find_last_not_of('/') + 1);
  DownstreamSource found{{shown, path.filename()}};
  for (const std::string& file : files) found.sources.push_back(options_for(file, own));
  return found;
}

void add_saved(std::vector<DownstreamSource>& all, const SourceOptions& own) {
  if (!can_be_read_later(own.source)) return;
  for (const SavedDownstream& saved : downstream_beside(own.source)) {
    auto service =
        std::ranges::find(all, saved.service, [](const DownstreamSource& each) { return each.name.source; });
    if (service == all.end()) service = all.insert(all.end(), {{saved.service, saved.label}});
    service->sources.push_back(options_for(saved.file, own));
  }
}

// Two replicas' files often have one name.
void tell_labels_apart(std::vector<DownstreamSource>& all) {
  std::multiset<std::string> labels;
  for (const DownstreamSource& each : all) labels.insert(each.name.label);
  for (DownstreamSource& each : all) {
    if (labels.count(each.name.label) > 1) each.name.label = each.name.source;
  }
}

}  // namespace

std::vector<DownstreamSource> find_downstream(std::span<const std::string> given,
                                              std::span<const SourceOptions> own, Warnings& warnings) {
  std::vector<DownstreamSource> all;
  for (const std::string& source : given) {
    try {
      all.push_back(resolve(source, own.front()));
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      warnings.extend(Warning::downstream_unreachable, fmt::format("{}: {}", source, error.what()));
    }
  }
  const std::size_t given_count = all.size();
  for (const SourceOptions& source : own) add_saved(all, source);

  std::vector<SourceOptions> seen(own.begin(), own.end());
  for (DownstreamSource& service : all) {
    std::erase_if(service.sources, [&](const SourceOptions& source) {
      return std::ranges::any_of(seen,
                                 [&](const SourceOptions& each) { return is_same_service(each, source); });
    });
    seen.insert(seen.end(), service.sources.begin(), service.sources.end());
    if (service.sources.empty() && static_cast<std::size_t>(&service - all.data()) < given_count)
      warnings.extend(Warning::downstream_repeated, service.name.source);
  }
  std::erase_if(all, [](const DownstreamSource& each) { return each.sources.empty(); });
  if (all.size() > kMostDownstream) {
    throw UsageError(fmt::format("calls can be followed into at most {} services, and there are {}",
                                 kMostDownstream, all.size()),
                     "Give --downstream only for those that the slow endpoint calls.");
  }
  tell_labels_apart(all);
  return all;
}

std::vector<SourceOptions> without_saved_downstream(std::vector<SourceOptions> sources) {
  if (sources.size() < 2) return sources;
  const auto name_of = [](const std::string& file) {
    return std::filesystem::path(file).lexically_normal().string();
  };
  std::set<std::string> saved;
  for (const SourceOptions& source : sources) {
    if (!can_be_read_later(source.source)) continue;
    for (const SavedDownstream& each : downstream_beside(source.source)) saved.insert(name_of(each.file));
  }
  const auto is_saved = [&](const SourceOptions& source) { return saved.contains(name_of(source.source)); };
  if (!std::ranges::all_of(sources, is_saved)) std::erase_if(sources, is_saved);
  return sources;
}

}  // namespace longpole
