// The last seconds of one connection's trace, in pieces that can each be dropped whole.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "recording/ring/level.h"

namespace longpole {

// Part of a trace. It counts against the target's memory budget while anyone holds it, even a snapshot that
// is waiting to be written.
class Piece {
 public:
  using Account = std::shared_ptr<std::atomic<std::uint64_t>>;

  explicit Piece(Account account) : account_(std::move(account)) {}
  Piece(const Piece&) = delete;
  Piece& operator=(const Piece&) = delete;
  ~Piece() { *account_ -= size_; }

  void append(Bytes bytes);
  // Gives back the room left in its last block.
  void seal();

  // Blocks of one size reuse each other's memory, where whole pieces would fragment it.
  [[nodiscard]] const std::vector<std::vector<std::uint8_t>>& blocks() const { return blocks_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  // On the connection's clock.
  Nanos from = 0;
  Nanos until = 0;
  Level level = Level::light;
  bool follows_gap = false;  // Go only: the first piece after a new capture began.

 private:
  static constexpr std::size_t kBlockSize = std::size_t{64} * 1024;

  Account account_;
  std::vector<std::vector<std::uint8_t>> blocks_;
  std::uint64_t size_ = 0;
};

using Pieces = std::vector<std::shared_ptr<const Piece>>;

class Ring {
 public:
  Ring(Nanos keep, std::uint64_t max_bytes) : keep_(keep), max_bytes_(max_bytes) {}

  [[nodiscard]] std::shared_ptr<Piece> new_piece() const { return std::make_shared<Piece>(account_); }
  // Appends to a piece that is still open. False, with the ring emptied, if there is no room for it.
  bool fill(Piece& piece, Bytes bytes);
  // The piece must follow the previous one without a gap.
  void add(const std::shared_ptr<Piece>& piece);
  // Drops the pieces that are too old, unless they end at or after `needed_from`.
  void age(Nanos needed_from = kForever);
  void clear();

  // Leaves room for other uses of the target's memory budget.
  void reserve(std::uint64_t bytes) { reserved_ = std::min(bytes, max_bytes_ / 2); }

  // Oldest first.
  [[nodiscard]] Pieces pieces() const { return {pieces_.begin(), pieces_.end()}; }
  // Includes dropped pieces that a snapshot still holds.
  [[nodiscard]] std::uint64_t bytes() const { return *account_; }
  [[nodiscard]] std::uint64_t max_bytes() const { return max_bytes_; }

 private:
  static constexpr std::uint64_t kLargestOverdraft = std::uint64_t{16} << 20;

  void drop_oldest();

  Nanos keep_;
  std::uint64_t max_bytes_;
  std::uint64_t reserved_ = 0;
  std::uint64_t held_ = 0;  // The bytes in `pieces_`.
  Piece::Account account_ = std::make_shared<std::atomic<std::uint64_t>>(0);
  std::deque<std::shared_ptr<const Piece>> pieces_;
};

}  // namespace longpole
