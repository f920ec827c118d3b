#include "recording/replicas.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "recording/snapshot_notes.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxReplicas = 500;
// More files than this, if none is a snapshot, are taken to be a series from one service.
constexpr std::size_t kMaxFilesAsReplicas = 20;

struct Identity {
  std::string host;
  std::string target;
  std::string folder;
  std::string file;
};

// Drops rotation and compression suffixes, since the parts of a rotated log are one recording.
std::string lasting_name(std::filesystem::path file) {
  const auto is_suffix = [](const std::string& extension) {
    return extension == ".gz" || extension == ".zst" ||
           (extension.size() > 1 && extension.find_first_not_of("0123456789", 1) == std::string::npos);
  };
  while (is_suffix(file.extension())) file.replace_extension();
  return file.filename();
}

// A snapshot that has lost its summary still has its target in its name: TIME-TARGET-TRIGGER-CHECK.
std::string target_in(const std::string& name) {
  constexpr std::size_t kStampSize = std::string_view("20060102T150405000Z-").size();
  const bool is_stamped = name.size() > kStampSize &&
                          name.find_first_not_of("0123456789T") == kStampSize - 2 &&
                          name.compare(kStampSize - 2, 2, "Z-") == 0;
  return is_stamped ? name.substr(kStampSize, name.find('-', kStampSize) - kStampSize) : "";
}

Identity identity_of(const std::string& file) {
  const std::filesystem::path path = file;
  Identity identity{.folder = path.parent_path(), .file = lasting_name(path)};
  const std::optional<SnapshotNote> note = note_beside(file);
  identity.host = note ? note->host : "";
  identity.target = note ? note->target : target_in(identity.file);
  return identity;
}

bool varies(const std::vector<Identity>& all, std::string Identity::*part) {
  std::set<std::string> values;
  for (const Identity& each : all) {
    if (!(each.*part).empty()) values.insert(each.*part);
  }
  return values.size() > 1;
}

}  // namespace

std::string recorded_target(const std::string& file) {
  return identity_of(file).target;
}

Replicas find_replicas(std::span<const std::string> files) {
  Replicas replicas{.of_file = std::vector(files.size(), ReplicaId::none)};
  if (files.size() < 2) return replicas;
  std::vector<Identity> all;
  for (const std::string& file : files) all.push_back(identity_of(file));

  std::vector<std::string Identity::*> parts;
  for (const auto part : {&Identity::host, &Identity::target}) {
    if (varies(all, part)) parts.push_back(part);
  }
  // A process id changes with a restart, so different ids do not prove different replicas.
  const bool has_ids =
      std::ranges::any_of(all, [](const Identity& each) { return each.target.starts_with("pid"); });
  replicas.are_distinct = varies(all, &Identity::host) || (!parts.empty() && !has_ids);
  const bool are_plain = std::ranges::all_of(all, &std::string::empty, &Identity::target);
  if (parts.empty() && varies(all, &Identity::folder)) parts = {&Identity::folder};
  if (parts.empty() && are_plain && all.size() <= kMaxFilesAsReplicas && varies(all, &Identity::file))
    parts = {&Identity::file};
  if (parts.empty()) return replicas;

  for (std::size_t index = 0; index < all.size(); ++index) {
    std::string name;
    for (const auto part : parts)
      name += (name.empty() || (all[index].*part).empty() ? "" : "/") + all[index].*part;
    if (name.empty()) name = all[index].file;
    std::vector<std::string>& names = replicas.names;
    if (names.size() > kMaxReplicas && std::ranges::count(names, name) == 0) name = "(other replicas)";
    replicas.of_file[index] = id_at<ReplicaId>(std::ranges::find(names, name) - names.begin());
    if (index_of(replicas.of_file[index]) == names.size()) names.push_back(name);
  }
  return replicas;
}

}  // namespace longpole
