#include "io/file_identity.h"

#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <string>

namespace longpole {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;  // As in the kernel.

bool is_in_own_descriptors(const fs::path& path) {
  std::error_code error;
  return path.parent_path() == fs::weakly_canonical("/proc/self/fd", error);
}

// Unlike canonical(), it follows a link to what is not there yet, and stops at a descriptor of ours.
fs::path with_links_followed(const fs::path& given) {
  std::error_code error;
  fs::path path = fs::absolute(given, error);
  for (int links = 0; links < kMostLinks; ++links) {
    path = fs::weakly_canonical(path.parent_path(), error) / path.filename();
    if (is_in_own_descriptors(path) || !fs::is_symlink(path, error)) break;
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

}  // namespace

std::optional<int> own_descriptor_named(const fs::path& path) {
  const fs::path followed = with_links_followed(path);
  const std::string name = followed.filename();
  int number = 0;
  const char* end = name.data() + name.size();
  const bool is_number = !name.empty() && std::from_chars(name.data(), end, number).ptr == end;
  return is_number && is_in_own_descriptors(followed) ? std::optional(number) : std::nullopt;
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  struct stat first {};
  struct stat second {};
  const bool has_first = ::stat(one.c_str(), &first) == 0;
  const bool has_second = ::stat(other.c_str(), &second) == 0;
  if (!has_first && !has_second) return with_links_followed(one) == with_links_followed(other);
  return has_first && has_second && first.st_dev == second.st_dev && first.st_ino == second.st_ino &&
         !S_ISCHR(first.st_mode) && !S_ISDIR(first.st_mode);
}

bool can_be_read_later(const fs::path& path) {
  std::error_code ignored;
  return path != "-" && (fs::is_regular_file(path, ignored) || fs::is_directory(path, ignored)) &&
         !own_descriptor_named(path);
}

std::filesystem::path uncompressed_name(std::filesystem::path path) {
  if (path.extension() == ".gz" || path.extension() == ".zst") path.replace_extension();
  return path;
}

}  // namespace longpole
