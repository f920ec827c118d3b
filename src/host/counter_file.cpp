#include "host/counter_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <sstream>

namespace longpole {

CounterFile::CounterFile(const std::filesystem::path& path)
    : file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}

std::string CounterFile::read() const {
  std::array<char, 2048> buffer{};
  const ssize_t size = is_open() ? ::pread(file_.get(), buffer.data(), buffer.size(), 0) : 0;
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::vector<std::string> words_of(std::string_view line) {
  std::istringstream stream{std::string(line)};
  return {std::istream_iterator<std::string>(stream), {}};
}

std::int64_t number_at(std::string_view text, std::size_t word) {
  std::size_t at = text.find_first_not_of(' ');
  for (; word > 0; --word) at = text.find_first_not_of(' ', text.find(' ', at));
  std::int64_t number = 0;
  std::from_chars(text.begin() + std::min(at, text.size()), text.end(), number);
  return number;
}

std::int64_t number_after(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == std::string_view::npos ? 0 : number_at(text.substr(at + label.size()), 0);
}

// The name may hold spaces and brackets, so words are counted from the last bracket. Word 0 is then field 3
// of proc(5).
TaskStat::TaskStat(std::string_view text) {
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(") ");
  if (close == std::string_view::npos || open > close || close + 2 == text.size()) return;
  name = text.substr(open + 1, close - open - 1);
  text.remove_prefix(close + 2);
  state = text.front();
  session = number_at(text, 3);
  major_faults = number_at(text, 9);
  kernel_ticks = number_at(text, 12);
  cpu_ticks = number_at(text, 11) + kernel_ticks;
  nice = number_at(text, 16);
  threads = number_at(text, 17);
  last_cpu = number_at(text, 36);
}

}  // namespace longpole
