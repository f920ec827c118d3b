#include "recording/capture_cache.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "recording/host_file.h"

namespace longpole {
namespace {

namespace fs = std::filesystem;

fs::path cache_folder() {
  const auto absolute_in = [](const char* variable) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
    return value != nullptr && value[0] == '/' ? fs::path(value) : fs::path();
  };
  if (const fs::path cache = absolute_in("XDG_CACHE_HOME"); !cache.empty()) return cache / "longpole";
  if (const fs::path home = absolute_in("HOME"); !home.empty()) return home / ".cache" / "longpole";
  throw Error("there is no cache folder, as neither XDG_CACHE_HOME nor HOME is set", "Use --save FILE.");
}

}  // namespace

fs::path new_cache_path(std::string_view series, std::string_view extension) {
  const fs::path folder = cache_folder();
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) fs::permissions(folder, fs::perms::owner_all, error);
  if (error)
    throw Error(fmt::format("cannot use {}: {}", folder.string(), error.message()), "Use --save FILE.");

  std::string stamp = format_rfc3339(wall_now()).substr(0, std::string_view("2006-01-02T15:04:05").size());
  std::erase_if(stamp, [](unsigned char each) { return std::isalnum(each) == 0; });
  return folder / fmt::format("{}-{}-{}{}", series, stamp, ::getpid(), extension);
}

void prune_cache(const fs::path& newest, Warnings& warnings) {
  const std::string name = newest.filename();
  const std::string prefix = name.substr(0, name.find('-') + 1);
  std::error_code error;
  std::vector<std::pair<fs::file_time_type, fs::path>> older;
  for (const fs::directory_entry& entry : fs::directory_iterator(newest.parent_path(), error)) {
    const bool is_capture =
        entry.path().filename().string().starts_with(prefix) && entry.path().extension() != kHostExtension &&
        !is_downstream_file(entry.path().filename().string()) && entry.is_regular_file(error);
    if (is_capture && entry.path() != newest) older.emplace_back(entry.last_write_time(error), entry.path());
  }
  std::ranges::sort(older, std::greater{});

  const auto size_of = [&](const fs::path& path) {
    const std::uint64_t size = fs::file_size(path, error);
    return error ? 0 : size;
  };
  std::size_t count = 1;
  std::uint64_t bytes = size_of(newest);
  for (const auto& [time, path] : older) {
    const std::vector<std::string> downstream = downstream_files_of(path);
    bytes += size_of(path);
    for (const std::string& file : downstream) bytes += size_of(file);
    if ((++count > kMaxCachedCaptures || bytes > kMaxCacheBytes) && fs::remove(path, error)) {
      fs::remove(host_path(path), error);
      for (const std::string& file : downstream) fs::remove(file, error);
      warnings.add(Warning::cache_evicted, path.filename().string());
    }
  }
}

}  // namespace longpole
