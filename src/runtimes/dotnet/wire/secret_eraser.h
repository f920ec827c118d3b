// Copies a nettrace stream, changing nothing but the secrets in it. Their events keep their size, and
// end in zeros that no reader looks at. Bytes that are skipped as damage may hold one too, so they become
// zeros, and the copy stays damaged in the same place.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "runtimes/dotnet/wire/reader.h"

namespace longpole::nettrace {

class SecretEraser final : EventSink {
 public:
  explicit SecretEraser(std::function<void(Bytes)> output) : output_(std::move(output)) {}

  void feed(Bytes chunk);
  // A last block that is cut short is left out: nobody can read it, and it may hold a secret.
  void finish();

 private:
  void begin(const TraceHeader& /*header*/) override {}
  [[nodiscard]] bool wants(const EventType& type) const override;
  void on_event(const Event& /*event*/) override {}
  void on_secrets_removed(Bytes original, Bytes safe) override;
  void on_skipped(std::uint64_t from, std::uint64_t until) override;
  void pass_on_until(std::uint64_t offset);

  std::function<void(Bytes)> output_;
  TypeTable types_;
  Reader reader_{types_, *this, OnDamage::skip};
  std::vector<std::uint8_t> held_;
  // Offsets in the stream. Only skipped bytes lie between `written_until_` and `settled_until_`.
  std::uint64_t held_from_ = 0;
  std::uint64_t written_until_ = 0;
  std::uint64_t settled_until_ = 0;
};

}  // namespace longpole::nettrace
