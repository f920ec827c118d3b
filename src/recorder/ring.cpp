#include "recorder/ring.h"

#include <algorithm>

namespace longpole {

void Piece::append(Bytes bytes) {
  size_ += bytes.size();
  *account_ += bytes.size();
  while (!bytes.empty()) {
    if (blocks_.empty() || blocks_.back().size() == kBlockSize) blocks_.emplace_back().reserve(kBlockSize);
    const Bytes part = bytes.first(std::min(bytes.size(), kBlockSize - blocks_.back().size()));
    blocks_.back().insert(blocks_.back().end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
  }
}

void Piece::seal() {
  if (!blocks_.empty()) blocks_.back().shrink_to_fit();
}

bool Ring::fill(Piece& piece, Bytes bytes) {
  const auto has_room = [&] { return *account_ + bytes.size() + reserved_ <= max_bytes_; };
  while (!has_room() && !pieces_.empty()) pieces_.pop_front();
  if (!has_room()) return false;
  piece.append(bytes);
  return true;
}

void Ring::add(const std::shared_ptr<Piece>& piece) {
  piece->seal();
  pieces_.push_back(piece);
  while (pieces_.size() > 1 && piece->until - pieces_[1]->from >= keep_) pieces_.pop_front();
}

}  // namespace longpole
