#include "queries/sources/services.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "formats/watch_log/reader.h"
#include "io/file_identity.h"
#include "model/memory.h"
#include "queries/sources/input.h"
#include "recording/replicas.h"

namespace longpole {
namespace {

std::optional<Runtime> runtime_of_log(Input& log) {
  std::optional<Runtime> runtime;
  watch_log::Reader reader([&](const watch_log::Line& line) {
    if (!runtime) runtime = runtime_named(line.runtime);
  });
  for (Bytes chunk = log.next(); !chunk.empty() && !runtime; chunk = log.next()) reader.feed(chunk);
  reader.finish();
  return runtime;
}

std::optional<Runtime> runtime_of_file(const std::string& file) {
  const StopFlag never;
  Warnings unheeded;
  try {
    Input input({file}, {never, unheeded});
    if (input.format() == Format::go_trace) return Runtime::go;
    if (input.format() == Format::nettrace) return Runtime::dotnet;
    if (input.format() == Format::watch_log) return runtime_of_log(input);
  } catch (const Error&) {
    // The command says why, when it comes to the file.
  }
  return std::nullopt;
}

// A process id changes with a restart, so it names no service.
std::string service_of(const std::string& file) {
  const std::string target = recorded_target(file);
  return target.starts_with("pid") && target.find_first_not_of("0123456789", 4) == std::string::npos ? ""
                                                                                                     : target;
}

}  // namespace

std::vector<Service> split_by_service(std::span<const SourceOptions> sources) {
  if (sources.size() < 2 || !std::ranges::all_of(sources, can_be_read_later, &SourceOptions::source))
    return {};
  std::map<Runtime, std::vector<SourceOptions>> by_runtime;
  std::vector<SourceOptions> of_neither;
  for (const SourceOptions& source : sources) {
    const std::optional<Runtime> runtime = runtime_of_file(source.source);
    (runtime ? by_runtime[*runtime] : of_neither).push_back(source);
  }
  if (by_runtime.size() < 2) return {};

  std::vector<Service> services;
  for (const auto& [runtime, files] : by_runtime) {
    std::map<std::string, std::vector<SourceOptions>> by_name;
    for (const SourceOptions& file : files) by_name[service_of(file.source)].push_back(file);
    // Files without a name may be of any of the others' services, so they are pooled as any files are.
    if (by_name.contains("")) by_name = {{runtime == Runtime::go ? "Go" : ".NET", files}};
    for (auto& [name, own] : by_name) services.push_back({name, std::move(own)});
  }
  std::ranges::stable_sort(services, {}, &Service::name);
  services.back().sources.insert(services.back().sources.end(), of_neither.begin(), of_neither.end());
  return services;
}

}  // namespace longpole
