#include "runtimes/registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/text.h"
#include "net/url.h"
#include "runtimes/dotnet/dotnet_runtime.h"
#include "runtimes/go/go_runtime.h"

namespace longpole {
namespace {

std::vector<const Runtime*>& registered_runtimes() {
  static std::vector<const Runtime*> runtimes{
      &go::runtime(),
      &dotnet::runtime(),
  };
  return runtimes;
}

const Runtime* runtime_of(const Process& process) {
  const auto own = std::ranges::find_if(
      all_runtimes(), [&](const Runtime* each) { return each->version_of(process).has_value(); });
  return own == all_runtimes().end() ? nullptr : *own;
}

std::vector<Process> services_called(const std::string& name) {
  std::vector<Process> found = all_processes();
  std::erase_if(found,
                [&](const Process& each) { return !each.is_called(name) || runtime_of(each) == nullptr; });
  return found;
}

// A process of no known runtime goes to .NET, whose socket may be there though its files cannot be read.
std::unique_ptr<Target> target_of(const std::optional<Process>& process, std::optional<ProcessId> pid,
                                  const SourceOptions& source) {
  const Runtime* own = process ? runtime_of(*process) : nullptr;
  return (own == nullptr ? dotnet::runtime() : *own).target_of_process(pid, source);
}

}  // namespace

std::span<const Runtime* const> all_runtimes() {
  return registered_runtimes();
}

RuntimeRegistration::RuntimeRegistration(const Runtime& runtime) noexcept {
  registered_runtimes().push_back(&runtime);
}

const Runtime* runtime_named(std::string_view name) {
  for (const Runtime* runtime : all_runtimes()) {
    if (runtime->traits().name == name) return runtime;
  }
  return nullptr;
}

ProfiledRuntime runtime_of(const pprof::Profile& profile) {
  for (const Runtime* runtime : all_runtimes()) {
    if (runtime->claims_profile(profile)) return runtime->describe_profile(profile);
  }
  return all_runtimes().front()->describe_profile(profile);
}

RecognizedFile recognize_file(Bytes start) {
  for (const Runtime* runtime : all_runtimes()) {
    if (const std::optional<FileType> type = runtime->recognize(start))
      return {*type, type->format == Format::trace || type->format == Format::heap_graph ? runtime : nullptr};
  }
  return {file_type_of(start)};
}

std::unique_ptr<Target> parse_address(const SourceOptions& source) {
  for (const Runtime* runtime : all_runtimes()) {
    if (std::unique_ptr<Target> target = runtime->target_at_address(source)) return target;
  }
  return nullptr;
}

Process service_called(const std::string& name) {
  const std::vector<Process> found = services_called(name);
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    throw Error("no Go or .NET process is called " + shell_word(name),
                "Give its program's or its main assembly's name; longpole ps lists them.");
  }
  std::vector<ProcessId> ids(found.size());
  std::ranges::transform(found, ids.begin(), &Process::pid);
  throw Error(fmt::format("several processes are called {}: {}", shell_word(name), fmt::join(ids, ", ")),
              "Give one of those ids.");
}

std::unique_ptr<Target> parse_target(const SourceOptions& source) {
  const std::string& text = source.source;
  for (const Runtime* runtime : all_runtimes()) {
    if (std::unique_ptr<Target> target = runtime->target_at_socket(source)) return target;
  }
  std::error_code ignored;
  if (source.may_be_file && (text == "-" || std::filesystem::exists(text, ignored))) return nullptr;
  if (std::unique_ptr<Target> target = parse_address(source)) return target;
  if (!text.empty() && text.find_first_not_of("0123456789") == std::string::npos) {
    const ProcessId pid = parse_process_id(text);
    return target_of(find_process(pid), pid, source);
  }
  refuse_broken_url(text);
  const std::vector<Process> called = contains(text, "/") ? std::vector<Process>() : services_called(text);
  if (called.empty() && source.may_be_file) return nullptr;
  return target_of(called.empty() ? std::nullopt : std::optional(called.front()), std::nullopt, source);
}

}  // namespace longpole
