// A small file of /proc or of a cgroup that is read again and again, and the numbers in its text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_descriptor.h"

namespace longpole {

class CounterFile {
 public:
  CounterFile() = default;
  explicit CounterFile(const std::filesystem::path& path);

  [[nodiscard]] bool is_open() const { return file_.is_open(); }
  // Its first 2 kB as they are now. Empty if it cannot be read, as when its thread has ended.
  [[nodiscard]] std::string read() const;

 private:
  FileDescriptor file_;
};

std::vector<std::string> words_of(std::string_view line);
// The number that is this word of the text, counted from zero. Zero if there is none.
std::int64_t number_at(std::string_view text, std::size_t word);
// The number that follows `label`. Zero if there is none.
std::int64_t number_after(std::string_view text, std::string_view label);

// What a process's or a thread's stat file says.
struct TaskStat {
  explicit TaskStat(std::string_view text);

  std::string name;
  char state = '?';
  std::int64_t session = 0;
  std::int64_t major_faults = 0;
  std::int64_t cpu_ticks = 0;
  std::int64_t kernel_ticks = 0;  // A part of those.
  std::int64_t nice = 0;
  std::int64_t threads = 0;
  std::int64_t last_cpu = 0;
};

}  // namespace longpole
