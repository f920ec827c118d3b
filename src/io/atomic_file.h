// A private file that appears whole or not at all. Until commit(), an earlier file of its name is untouched.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/bytes.h"
#include "base/file_descriptor.h"

namespace longpole {

// Its methods throw Error. A device, a pipe or one of our own descriptors cannot be replaced, so
// it is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(Bytes bytes);
  void shorten_to(std::uint64_t size);
  // Flushes to disk now, so that commit() is quick.
  void sync();
  void commit();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Where what has been written can be read before commit().
  [[nodiscard]] std::filesystem::path readable_path() const;
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool is_regular() const { return !destination_.empty(); }

 private:
  [[noreturn]] void fail(int code) const;
  [[nodiscard]] std::filesystem::path temporary_name() const;

  std::filesystem::path path_;
  std::filesystem::path destination_;  // With links resolved.
  std::filesystem::path temporary_;    // Empty while the file has no name.
  FileDescriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace longpole
