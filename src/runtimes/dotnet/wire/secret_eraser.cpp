#include "runtimes/dotnet/wire/secret_eraser.h"

#include <algorithm>
#include <array>
#include <span>

#include "runtimes/dotnet/wire/event_secrets.h"

namespace longpole::nettrace {

void SecretEraser::feed(Bytes chunk) {
  if (reader_.has_stopped()) return;
  held_.insert(held_.end(), chunk.begin(), chunk.end());
  reader_.feed(chunk);
  pass_on_until(reader_.whole_bytes());
  held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(settled_until_ - held_from_));
  held_from_ = settled_until_;
}

void SecretEraser::finish() {
  reader_.finish();
  pass_on_until(reader_.whole_bytes());
}

bool SecretEraser::wants(const EventType& type) const {
  return may_hold_secrets(type);
}

void SecretEraser::on_secrets_removed(Bytes original, Bytes safe) {
  const auto found = std::ranges::search(std::span(held_).subspan(settled_until_ - held_from_), original);
  std::ranges::fill(found, 0);
  std::ranges::copy(safe.first(std::min(safe.size(), found.size())), found.begin());
}

void SecretEraser::on_skipped(std::uint64_t from, std::uint64_t until) {
  pass_on_until(from);
  settled_until_ = until;
}

void SecretEraser::pass_on_until(std::uint64_t offset) {
  if (offset <= settled_until_) return;
  static constexpr std::array<std::uint8_t, 4096> kZeros{};
  while (written_until_ < settled_until_) {
    const Bytes zeros =
        Bytes(kZeros).first(std::min<std::size_t>(kZeros.size(), settled_until_ - written_until_));
    output_(zeros);
    written_until_ += zeros.size();
  }
  output_(Bytes(held_).subspan(settled_until_ - held_from_, offset - settled_until_));
  written_until_ = settled_until_ = offset;
}

}  // namespace longpole::nettrace
