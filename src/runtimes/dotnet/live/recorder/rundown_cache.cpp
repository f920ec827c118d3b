#include "runtimes/dotnet/live/recorder/rundown_cache.h"

#include <utility>

#include "base/utf16.h"
#include "runtimes/dotnet/symbols/code_map.h"
#include "runtimes/dotnet/symbols/demangle.h"

namespace longpole::dotnet {
namespace {

constexpr std::size_t kMaxRemembered = 100'000;
constexpr std::uint64_t kBytesBesidePayload = 96;

std::size_t hash_of_text(Bytes text) {
  return std::hash<std::string_view>()(as_text(text));
}

}  // namespace

bool RundownCache::follow(const nettrace::Event& event) {
  const EventKind kind = kinds_(*event.type);
  if (kind == EventKind::method_load || kind == EventKind::method_rundown) add_method(event);
  if (const auto method = kind == EventKind::method_unload ? parse_method(event) : std::nullopt)
    remove_method(method->start);
  if (kind == EventKind::method_lines) {
    add_lines(event);
    return true;
  }
  if (!is_rundown_.get(*event.type,
                       [](const nettrace::EventType& type) { return type.provider == kRundownProvider; })) {
    const RequestEvent request_event = request_events_(*event.type);
    if (request_event == RequestEvent::task_named) check_async_name(event.payload);
    // The kernel's stacks are full of native code, which no rundown names.
    if (request_event != RequestEvent::cpu_sample) check(event);
    return false;
  }

  if (kind == EventKind::method_rundown) {
    // Load and rundown events share a payload, which later versions only extend. So the oldest version's
    // type fits every method.
    if (method_type_ == nullptr || event.type->version < method_type_->version) method_type_ = event.type;
  } else if (next_others_.size() < kMaxRemembered) {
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

  ByteCursor names(method->type_and_name);
  const Bytes type = take_utf16(names);
  if (read_utf16(names) != "MoveNext" || async_names_.size() >= kMaxRemembered) return;
  ByteWriter announced;
  write_utf16(announced, std::string(kAsyncMethodPrefix).append(state_machine_name(utf16_to_utf8(type))));
  ByteCursor units(announced.bytes());
  async_names_.insert(hash_of_text(take_utf16(units)));
}

void RundownCache::add_lines(const nettrace::Event& event) {
  const auto method = methods_.find(ByteCursor(event.payload).fixed<Address>());
  if (method == methods_.end() || bytes_ + event.payload.size() > max_bytes_) return;
  lines_type_ = event.type;
  bytes_ += event.payload.size() - method->second.lines.size();
  method->second.lines.assign(event.payload.begin(), event.payload.end());
}

void RundownCache::check_async_name(Bytes payload) {
  ByteCursor cursor(payload);
  cursor.take(4);  // Its task.
  const Bytes name = take_utf16(cursor);
  const bool is_new = async_names_.size() < kMaxRemembered && async_names_.insert(hash_of_text(name)).second;
  if (is_new && utf16_to_utf8(name).starts_with(kAsyncMethodPrefix)) has_unknown_async_name_ = true;
}

void RundownCache::remove_method(Address start) {
  if (const auto gone = methods_.extract(start))
    bytes_ -= gone.mapped().payload.size() + gone.mapped().lines.size() + kBytesBesidePayload;
}

void RundownCache::check(const nettrace::Event& event) {
  if (event.stack.empty() || !checked_stacks_.insert(hash_of_stack(event)).second) return;
  if (checked_stacks_.size() > kMaxRemembered) checked_stacks_.clear();
  for (const Address address : event.stack) {
    if (!knows(address) && !asked_about_.contains(address) && unknown_.size() < kMaxRemembered)
      unknown_.insert(address);
  }
}

bool RundownCache::knows(Address address) const {
  const auto after = methods_.upper_bound(address);
  return after != methods_.begin() && address - std::prev(after)->first < std::prev(after)->second.size;
}

void RundownCache::begin_rundown() {
  next_others_.clear();
  if (asked_about_.size() > kMaxRemembered) asked_about_.clear();
  asked_about_.merge(unknown_);
  unknown_.clear();
  has_unknown_async_name_ = false;
}

void RundownCache::end_rundown() {
  boost::unordered::erase_if(unknown_, [this](Address address) { return knows(address); });
}

// `others_` goes last, because its final event marks the rundown's end.
void RundownCache::write_rundown(nettrace::Writer& writer, nettrace::Ticks ticks) const {
  for (const auto& [start, method] : methods_) {
    if (method_type_ != nullptr)
      writer.write({.type = method_type_, .ticks = ticks, .payload = method.payload});
    if (!method.lines.empty()) writer.write({.type = lines_type_, .ticks = ticks, .payload = method.lines});
  }
  for (const Other& other : others_)
    writer.write({.type = other.type, .ticks = ticks, .payload = other.payload});
}

}  // namespace longpole::dotnet
