#include "formats/nettrace/argument_eraser.h"

#include <algorithm>

#include "formats/nettrace/command_lines.h"

namespace longpole::nettrace {

void ArgumentEraser::feed(Bytes chunk) {
  held_.insert(held_.end(), chunk.begin(), chunk.end());
  reader_.feed(chunk);
  pass_on_whole_blocks();
}

void ArgumentEraser::finish() {
  reader_.finish();
  pass_on_whole_blocks();
}

bool ArgumentEraser::wants(const EventType& type) const {
  return command_line_offset(type).has_value();
}

void ArgumentEraser::on_arguments_removed(Bytes original, Bytes safe) {
  const auto found = std::ranges::search(held_, original);
  std::ranges::fill(found, 0);
  std::ranges::copy(safe.first(std::min(safe.size(), found.size())), found.begin());
}

void ArgumentEraser::pass_on_whole_blocks() {
  const auto size = static_cast<std::ptrdiff_t>(reader_.whole_bytes() - passed_on_);
  if (size == 0) return;
  output_(Bytes(held_).first(size));
  held_.erase(held_.begin(), held_.begin() + size);
  passed_on_ += size;
}

}  // namespace longpole::nettrace
