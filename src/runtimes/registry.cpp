#include "runtimes/registry.h"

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
      return {*type, type->format == Format::trace ? runtime : nullptr};
  }
  return {file_type_of(start)};
}

std::unique_ptr<Target> parse_address(const SourceOptions& source) {
  for (const Runtime* runtime : all_runtimes()) {
    if (std::unique_ptr<Target> target = runtime->target_at_address(source)) return target;
  }
  return nullptr;
}

std::unique_ptr<Target> parse_target(const SourceOptions& source) {
  std::error_code ignored;
  if (source.may_be_file && std::filesystem::exists(source.source, ignored)) return nullptr;
  if (std::unique_ptr<Target> target = parse_address(source)) return target;
  // The path of a socket may hold any character.
  if (source.may_be_file || !source.source.starts_with('/')) refuse_broken_url(source.source);
  if (source.may_be_file) return nullptr;
  for (const Runtime* runtime : all_runtimes()) {
    if (std::unique_ptr<Target> target = runtime->target_named(source)) return target;
  }
  throw UsageError(shell_word(source.source) + " names no running service", "`longpole ps` lists them.");
}

}  // namespace longpole
