#include "runtimes/go/order/capture_joiner.h"

#include <algorithm>
#include <map>
#include <utility>

#include "runtimes/go/wire/event_cursor.h"

namespace longpole::go {
namespace {

using go_trace::Batch;
using go_trace::RawGeneration;
using go_trace::Type;

Type first_type_in(const Batch& batch) {
  return batch.payload.empty() ? Type::EventBatch : static_cast<Type>(batch.payload.front());
}

bool is_numbered_by_collector(Type type) {
  return type == Type::GCActive || type == Type::GCBegin || type == Type::GCEnd;
}

// Throws Damage.
template <class Visit>
void visit_events(const Batch& batch, Visit visit) {
  if (batch.is_experimental || !go_trace::spec_of(first_type_in(batch)).is_timed) return;
  for (go_trace::EventCursor cursor({&batch, 1}); cursor.next();) {
    if (!go_trace::spec_of(cursor.type()).is_timed) throw go_trace::Damage("an event is of no known type");
    visit(cursor.type(), cursor.ticks(), cursor.read_arguments());
  }
}

go_trace::Generation decoded(const RawGeneration& raw, Bytes header) {
  go_trace::Generation generation;
  decode_generation(raw, std::min(go_trace::parse_header(header).value_or(0), go_trace::kNewestVersion),
                    generation);
  return generation;
}

go_trace::Framer framer_for(std::function<void(const RawGeneration&)> on_generation) {
  return {std::move(on_generation), [](const std::string& /*skipped*/) {},
          go_trace::Framer::kMaxGenerationBytes, OnDamage::stop};
}

}  // namespace

void CaptureJoiner::feed(Bytes chunk) {
  if (header_.size() < go_trace::kHeaderSize) {
    const Bytes part = chunk.first(std::min(chunk.size(), go_trace::kHeaderSize - header_.size()));
    header_.insert(header_.end(), part.begin(), part.end());
    output_(part);
  }
  if (!framer_) framer_.emplace(framer_for([this](const RawGeneration& raw) { add(raw); }));
  framer_->feed(chunk);
  if (failure_.empty()) failure_ = framer_->error();
}

void CaptureJoiner::end_capture() {
  if (framer_) framer_->finish();
  framer_.reset();
  needs_bridge_ = !last_.empty();
}

void CaptureJoiner::add(const RawGeneration& raw) {
  if (needs_bridge_ && !is_next_capture(last_number_, raw.number)) failure_ = kAnotherProcessAnswered;
  if (!failure_.empty()) return;
  try {
    // Decoding throws if the last generation is not whole, which only its tables can show.
    if (raw.ending == RawGeneration::Ending::end_of_input) decoded(raw, header_);
    if (std::exchange(needs_bridge_, false)) add_bridge(raw);
    go_trace::BatchWriter writer(raw.number + generation_shift_);
    copy(raw, writer);
    last_ = writer.finish(raw.ending == RawGeneration::Ending::marker);
  } catch (const go_trace::Damage& damage) {
    if (raw.ending != RawGeneration::Ending::end_of_input) failure_ = damage.what();
    return;
  }
  last_number_ = raw.number;
  output_(last_);
  if (raw.ending != RawGeneration::Ending::next_generation) return;
  // An empty batch starts the next generation. Otherwise a live reader would not see this one end until all
  // of the next had been written.
  go_trace::BatchWriter next(raw.number + generation_shift_ + 1);
  next.add_batch(go_trace::kNoThread, last_ticks_, {});
  output_(next.finish(false));
}

void CaptureJoiner::add_bridge(const RawGeneration& next) {
  const std::uint64_t number = last_number_ + generation_shift_ + 1;
  go_trace::BatchWriter writer(number);
  for (const Batch& batch : next.batches) {
    const Type type = first_type_in(batch);
    if (!batch.is_experimental && (type == Type::Frequency || type == Type::Sync))
      writer.add_batch(batch.thread, batch.ticks, batch.payload);
  }
  writer.add_string(last_ticks_, kBridgeLabelId, kBridgeLabel);
  go_trace::Framer framer = framer_for([&](const RawGeneration& last) {
    write_bridge_events(decoded(last, header_), decoded(next, header_), last_ticks_, collector_, writer);
  });
  framer.feed(header_);
  framer.feed(last_);
  framer.finish();
  output_(writer.finish(next.ending == RawGeneration::Ending::marker));
  generation_shift_ = number + 1 - next.number;
  collector_shift_.reset();
}

void CaptureJoiner::copy(const RawGeneration& raw, go_trace::BatchWriter& writer) {
  std::map<std::uint64_t, Type> numbered;
  std::vector<const Batch*> with_numbered;
  for (const Batch& batch : raw.batches) {
    visit_events(batch, [&](Type type, std::uint64_t ticks, const go_trace::Arguments& arguments) {
      last_ticks_ = std::max(last_ticks_, ticks);
      if (!is_numbered_by_collector(type)) return;
      numbered[arguments[0]] = type;
      if (with_numbered.empty() || with_numbered.back() != &batch) with_numbered.push_back(&batch);
    });
  }
  if (!numbered.empty() && !collector_shift_)
    collector_shift_ = collector_.sequence + 1 - numbered.begin()->first;
  const std::uint64_t shift = collector_shift_.value_or(0);
  if (!numbered.empty())
    collector_ = {numbered.rbegin()->first + shift, numbered.rbegin()->second != Type::GCEnd};

  for (const Batch& batch : raw.batches) {
    if (shift != 0 && std::ranges::binary_search(with_numbered, &batch)) {
      visit_events(batch, [&](Type type, std::uint64_t ticks, go_trace::Arguments arguments) {
        if (is_numbered_by_collector(type)) arguments[0] += shift;
        writer.add_event(batch.thread, ticks, type, arguments);
      });
    } else if (!batch.is_experimental) {
      writer.add_batch(batch.thread, batch.ticks, batch.payload);
    }
  }
}

}  // namespace longpole::go
