#include "runtimes/dotnet/live/rundown_cache.h"

#include <utility>

#include "runtimes/dotnet/symbols/code_map.h"

namespace longpole::dotnet {
namespace {

constexpr std::size_t kMaxRemembered = 100'000;
constexpr std::uint64_t kBytesBesidePayload = 96;
constexpr std::uint32_t kNativeOffsetsEvent = 150;

}  // namespace

bool RundownCache::follow(const nettrace::Event& event) {
  const EventKind kind = kinds_(*event.type);
  if (kind == EventKind::method_load || kind == EventKind::method_rundown) add_method(event);
  if (const auto method = kind == EventKind::method_unload ? parse_method(event) : std::nullopt)
    remove_method(method->start);
  if (event.type->provider != kRundownProvider) {
    check(event.stack);
    return false;
  }

  if (kind == EventKind::method_rundown) {
    // Load and rundown events share a payload, which later versions only extend. So the oldest version's
    // type fits every method.
    if (method_type_ == nullptr || event.type->version < method_type_->version) method_type_ = event.type;
  } else if (event.type->id != kNativeOffsetsEvent && next_others_.size() < kMaxRemembered) {
    next_others_.push_back({event.type, {event.payload.begin(), event.payload.end()}});
    if (kind == EventKind::rundown_complete) others_ = std::exchange(next_others_, {});
  }
  return true;
}

void RundownCache::add_method(const nettrace::Event& event) {
  const std::optional<MethodRecord> method = parse_method(event);
  if (!method) return;
  remove_method(method->start);
  if (bytes_ + event.payload.size() > max_bytes_) return;
  bytes_ += event.payload.size() + kBytesBesidePayload;
  methods_[method->start] = {method->size, {event.payload.begin(), event.payload.end()}};
}

void RundownCache::remove_method(Address start) {
  if (const auto gone = methods_.extract(start)) bytes_ -= gone.mapped().payload.size() + kBytesBesidePayload;
}

void RundownCache::check(std::span<const Address> stack) {
  if (stack.empty() || !checked_stacks_.insert(nettrace::hash_of(stack)).second) return;
  if (checked_stacks_.size() > kMaxRemembered) checked_stacks_.clear();
  for (const Address address : stack) {
    if (!knows(address) && !asked_about_.contains(address) && unknown_.size() < kMaxRemembered)
      unknown_.insert(address);
  }
}

bool RundownCache::knows(Address address) const {
  const auto after = methods_.upper_bound(address);
  return after != methods_.begin() && address - std::prev(after)->first <= std::prev(after)->second.size;
}

void RundownCache::begin_rundown() {
  next_others_.clear();
  if (asked_about_.size() > kMaxRemembered) asked_about_.clear();
  asked_about_.merge(unknown_);
  unknown_.clear();
}

void RundownCache::end_rundown() {
  boost::unordered::erase_if(unknown_, [this](Address address) { return knows(address); });
}

// `others_` goes last, because its final event marks the rundown's end.
void RundownCache::write_rundown(nettrace::Writer& writer, nettrace::Ticks ticks) const {
  for (const auto& [start, method] : methods_) {
    if (method_type_ != nullptr)
      writer.write({.type = method_type_, .ticks = ticks, .payload = method.payload});
  }
  for (const Other& other : others_)
    writer.write({.type = other.type, .ticks = ticks, .payload = other.payload});
}

}  // namespace longpole::dotnet
