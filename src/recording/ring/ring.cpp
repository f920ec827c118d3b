#include "recording/ring/ring.h"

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
  const auto fits = [&] { return held_ + piece.size() + bytes.size() + reserved_ <= max_bytes_; };
  while (!fits() && !pieces_.empty()) drop_oldest();
  // While a snapshot is written, dropping its pieces frees nothing. A brief overdraft is safe, since the
  // memory for explaining the snapshot is not in use yet. If the disk stalls for longer, the ring is emptied.
  if (!fits() || *account_ + bytes.size() > max_bytes_ + std::min(max_bytes_ / 4, kLargestOverdraft)) {
    clear();
    return false;
  }
  piece.append(bytes);
  return true;
}

void Ring::add(const std::shared_ptr<Piece>& piece) {
  piece->seal();
  pieces_.push_back(piece);
  held_ += piece->size();
}

void Ring::age(Nanos needed_from) {
  while (pieces_.size() > 1 && pieces_.back()->until - pieces_[1]->from >= keep_ &&
         pieces_.front()->until < needed_from)
    drop_oldest();
}

void Ring::clear() {
  while (!pieces_.empty()) drop_oldest();
}

void Ring::drop_oldest() {
  held_ -= pieces_.front()->size();
  pieces_.pop_front();
}

}  // namespace longpole
