#include "recorder/snapshots/snapshot_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/hash.h"
#include "io/atomic_file.h"
#include "runtimes/registry.h"

namespace longpole {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestTarget = 48;

// The checksum is part of the stored format: changing it would orphan every earlier snapshot.
std::string with_check(std::string_view name) {
  std::uint64_t hash = 0;
  for (const unsigned char byte : name) hash = scramble(hash ^ byte);
  return fmt::format("{}-{:06x}", name, hash & 0xffffff);
}

bool is_ours(const std::string& name) {
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) != 0 || each == '-' || each == '_' || each == '.';
  };
  if (!std::ranges::all_of(name, is_plain)) return false;
  const fs::path file = name;
  const std::string stem = file.stem().string();
  const fs::path extension = file.extension();
  const auto is_its_trace = [&](const Runtime* runtime) {
    return extension == runtime->traits().trace_extension;
  };
  return (extension == ".json" || std::ranges::any_of(all_runtimes(), is_its_trace)) &&
         with_check(std::string_view(stem).substr(0, stem.rfind('-'))) == stem;
}

// A stem is TIME-TARGET-TRIGGER, then perhaps a copy number, then the checksum. No part contains a dash.
std::string series_of(const std::string& stem) {
  const std::size_t target = stem.find('-') + 1;
  return stem.substr(target, stem.find('-', stem.find('-', target) + 1) - target);
}

}  // namespace

SnapshotStore::SnapshotStore(fs::path folder, std::uint64_t max_bytes)
    : folder_(std::move(folder)), max_bytes_(max_bytes) {
  try {
    make_folder();
    AtomicFile(folder_ / ".longpole-probe").write(as_bytes("probe"));
  } catch (const Error& error) {
    throw Error(fmt::format("snapshots cannot be kept in {}: {}", folder_.string(), error.what()),
                "Give --out a folder that you may write to, and that has room.");
  }
}

void SnapshotStore::make_folder() const {
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  if (error) throw Error(error.message(), "");
}

// The time comes first, so that names sort by age.
fs::path SnapshotStore::new_path(std::string_view target, WallTime time, TriggerKind trigger) const {
  make_folder();  // Someone may have deleted the folder since.
  std::string stamp = format_rfc3339(time).substr(0, std::string_view("2006-01-02T15:04:05.000").size());
  std::erase_if(stamp, [](unsigned char each) { return std::isalnum(each) == 0; });
  std::string label(target.substr(0, kLongestTarget));
  for (char& each : label) each = std::isalnum(static_cast<unsigned char>(each)) != 0 ? each : '_';
  const std::string name = fmt::format("{}Z-{}-{}", stamp, label, name_of(trigger));

  std::error_code ignored;
  for (int copy = 1;; ++copy) {
    const std::string stem = with_check(copy == 1 ? name : fmt::format("{}-{}", name, copy));
    const auto has_trace = [&](const Runtime* runtime) {
      return fs::exists(folder_ / (stem + std::string(runtime->traits().trace_extension)), ignored);
    };
    if (!fs::exists(folder_ / (stem + ".json"), ignored) && std::ranges::none_of(all_runtimes(), has_trace))
      return folder_ / stem;
  }
}

std::vector<SnapshotStore::File> SnapshotStore::files() const {
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error), end; entry != end; entry.increment(error)) {
    std::error_code unreadable;
    File file{entry->path().filename(), entry->file_size(unreadable)};
    if (!unreadable && is_ours(file.name) && !entry->is_symlink(unreadable)) files.push_back(std::move(file));
  }
  std::ranges::sort(files, {}, &File::name);
  return files;
}

FileDescriptor SnapshotStore::open(const std::string& name) const {
  if (!is_ours(name)) return {};
  // A link could lead out of the folder, and opening a pipe would wait.
  FileDescriptor file(::open((folder_ / name).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return file;
}

std::vector<SnapshotStore::Entry> SnapshotStore::snapshots() const {
  std::vector<Entry> snapshots;
  for (const File& file : files()) {
    const std::string stem = fs::path(file.name).stem();
    if (snapshots.empty() || snapshots.back().stem != stem) snapshots.push_back({stem, series_of(stem)});
    snapshots.back().files.push_back(file.name);
    snapshots.back().bytes += file.bytes;
  }
  return snapshots;
}

bool SnapshotStore::remove(const Entry& snapshot) const {
  std::error_code ignored;
  bool has_removed = false;
  for (const std::string& name : snapshot.files) has_removed = fs::remove(folder_ / name, ignored);
  return has_removed;
}

}  // namespace longpole
