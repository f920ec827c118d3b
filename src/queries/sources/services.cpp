#include "queries/sources/services.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "formats/watch_log/reader.h"
#include "io/file_identity.h"
#include "model/memory.h"
#include "queries/sources/input_file.h"
#include "recording/replicas.h"

namespace longpole {
namespace {

const Runtime* runtime_of_log(Input& log) {
  const Runtime* runtime = nullptr;
  watch_log::Reader reader([&](const watch_log::Line& line) {
    if (runtime == nullptr) runtime = runtime_named(line.runtime);
  });
  for (Bytes chunk = log.next(); !chunk.empty() && runtime == nullptr; chunk = log.next()) reader.feed(chunk);
  reader.finish();
  return runtime;
}

const Runtime* runtime_of_file(const std::string& file) {
  try {
    InputFile input({file});
    return input.format() == Format::watch_log ? runtime_of_log(input) : input.runtime();
  } catch (const Error&) {
    // The command reports the error when it reads the file.
  }
  return nullptr;
}

// A process id changes with each restart, so it does not count as a service's name.
std::string service_of(const std::string& file) {
  const std::string target = recorded_target(file);
  return target.starts_with("pid") && target.find_first_not_of("0123456789", 4) == std::string::npos ? ""
                                                                                                     : target;
}

}  // namespace

std::vector<Service> split_by_service(std::span<const SourceOptions> sources) {
  if (sources.size() < 2 || !std::ranges::all_of(sources, can_be_read_later, &SourceOptions::source))
    return {};
  std::map<std::string_view, std::vector<SourceOptions>> by_runtime;
  std::vector<SourceOptions> of_neither;
  for (const SourceOptions& source : sources) {
    const Runtime* runtime = runtime_of_file(source.source);
    (runtime != nullptr ? by_runtime[runtime->traits().label] : of_neither).push_back(source);
  }
  if (by_runtime.size() < 2) return {};

  std::vector<Service> services;
  for (const auto& [label, files] : by_runtime) {
    std::map<std::string, std::vector<SourceOptions>> by_name;
    for (const SourceOptions& file : files) by_name[service_of(file.source)].push_back(file);
    // A file without a name could belong to any of the services, so then all of the
    // runtime's files are pooled.
    if (by_name.contains("")) by_name = {{std::string(label), files}};
    for (auto& [name, own] : by_name) services.push_back({name, std::move(own)});
  }
  std::ranges::stable_sort(services, {}, &Service::name);
  services.back().sources.insert(services.back().sources.end(), of_neither.begin(), of_neither.end());
  return services;
}

}  // namespace longpole
