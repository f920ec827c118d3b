#include "runtimes/dotnet/live/recorder/event_cutter.h"

#include <algorithm>

#include "base/size.h"
#include "runtimes/dotnet/live/recorder/nettrace_composer.h"
#include "runtimes/dotnet/traits.h"
#include "runtimes/dotnet/wire/marks.h"

namespace longpole::dotnet {
namespace {

constexpr Nanos kPieceLength = kSecond / 2;
constexpr std::uint64_t kPiecesInRing = 16;
constexpr std::uint64_t kLeastForNames = std::uint64_t{16} << 20;
// These estimate the memory used outside the ring. Method names are held here, by a
// waiting snapshot and by its reader. Sorting and explaining events takes memory in proportion to their rate,
// up to a limit. kAllowanceForEvents of the total may exceed --max-memory; the ring gives up the rest.
constexpr std::uint64_t kCopiesOfNames = 3;
constexpr std::uint64_t kWorkingBytesForEach = 40;
constexpr std::uint64_t kMostWorkingBytes = std::uint64_t{64} << 20;
constexpr std::uint64_t kAllowanceForEvents = std::uint64_t{32} << 20;

// These marks are dated when longpole notes them, which may be after the process has died. So they do not
// show how far its events reach.
bool is_dated_by_longpole(const nettrace::EventType& type) {
  return is_mark(type, MarkKind::burst_end) || is_mark(type, MarkKind::stall_begin) ||
         is_mark(type, MarkKind::stall_end);
}

}  // namespace

EventCutter::EventCutter(const ConnectionContext& context, RequestSink* requests)
    : context_(context), methods_(std::max(kLeastForNames, context.ring.max_bytes() / 2)) {
  if (requests != nullptr)
    tracer_.emplace(
        no_code_, stacks_, *requests, unheeded_,
        RequestTracer::Options{.purpose = RequestTracer::Purpose::time, .handler = context.requests.handler});
  if (context.heap == nullptr) return;
  memory_.emplace(no_code_, stacks_, MemoryPass::Options{.with_allocations = false}, unheeded_)
      .add_sink(*context.heap, 0);
}

void EventCutter::begin(const nettrace::TraceHeader& header) {
  header_ = header;
  if (tracer_) tracer_->begin(header);
  if (memory_) memory_->begin(header);
  open_piece();
}

// Outside the runtime's own events, only these have stacks that say why a request waited, or that mark a
// second copy.
bool EventCutter::wants_stack(const nettrace::EventType& type) {
  using enum RequestEvent;
  const RequestEvent kind = request_event_of(type);
  return type.provider == kRuntimeProvider || kind == wait_begin || kind == wait_end || kind == enqueue ||
         kind == dequeue || kind == thread_sample || kind == cpu_sample;
}

void EventCutter::on_event(const nettrace::Event& event) {
  const Nanos time = header_.since_start(event.ticks);
  if (tracer_ && time <= requests_end_ && wanted_by_tracer_.by(*tracer_, *event.type))
    tracer_->on_event(event);
  if (methods_.follow(event)) return;

  if (memory_ && wanted_by_memory_.by(*memory_, *event.type)) {
    nettrace::Event bare = event;
    bare.stack = {};  // A trigger needs no names.
    memory_->on_event(bare);
  }
  const RequestEvent kind = request_events_(*event.type);
  if (kind == RequestEvent::socket_thread_mark) socket_threads_[event.thread] = event.type;
  if (kind == RequestEvent::suspend_begin) suspended_at_ = time;
  if (kind == RequestEvent::restart_begin) suspended_at_ = kForever;
  if (!is_dated_by_longpole_.get(*event.type, is_dated_by_longpole)) now_ = std::max(now_, time);
  if (writer_) writer_->write(event);
  if (open_ && open_->size() > context_.ring.max_bytes() / kPiecesInRing) close_piece();
}

void EventCutter::on_lost(std::uint64_t events) {
  lost_ += events;
  suspended_at_ = kForever;
  if (tracer_) tracer_->on_lost(events);
  if (writer_) writer_->note_lost(events);
  context_.warnings.add(Warning::events_lost);
}

void EventCutter::advance_to(Nanos time) {
  if (!writer_) return;
  now_ = std::max(now_, time);
  if (tracer_) tracer_->advance_to(time);
  if (memory_) memory_->advance_to(time);
  if (now_ - opened_at_ >= kPieceLength) close_piece();
}

void EventCutter::finish() {
  if (!writer_) return;
  if (tracer_) tracer_->finish();
  if (memory_) memory_->finish();
}

void EventCutter::set_level(Level level) {
  if (level == level_) return;
  close_piece();
  level_ = level;
}

void EventCutter::open_piece() {
  open_ = context_.ring.new_piece();
  opened_at_ = now_;
  writer_.emplace(header_, [this](Bytes bytes) {
    if (open_ && !context_.ring.fill(*open_, bytes)) open_.reset();
  });
  // Any piece may be a snapshot's first.
  for (const auto& [thread, type] : socket_threads_)
    writer_->write({.type = type, .ticks = header_.ticks_at(now_), .thread = thread});
}

void EventCutter::close_piece() {
  if (!writer_) return;
  writer_->finish();
  if (open_) {
    open_->from = opened_at_;
    open_->until = now_;
    open_->level = level_;
    context_.ring.add(open_);
  } else {
    context_.warnings.add(Warning::ring_too_small,
                          "--max-memory is " + format_bytes(context_.ring.max_bytes()));
  }
  // A piece may be closed early, so the largest one is the best measure of the event rate.
  largest_piece_ = std::max(largest_piece_, open_ ? open_->size() : 0);
  const std::uint64_t beside =
      kCopiesOfNames * methods_.bytes() + std::min(kMostWorkingBytes, kWorkingBytesForEach * largest_piece_);
  context_.ring.reserve(beside - std::min(beside, kAllowanceForEvents));
  open_piece();
}

RingSnapshot EventCutter::snapshot_ring(Nanos focus) {
  close_piece();
  // A request is explained correctly only if all of it was recorded above the light level. So a snapshot is
  // the latest stretch above light, if that includes `focus`. Otherwise it is the whole ring, cut down to
  // light.
  Pieces pieces = context_.ring.pieces();
  Level level = pieces.empty() ? Level::light : pieces.back()->level;
  const auto light = std::find_if(pieces.rbegin(), pieces.rend(),
                                  [](const auto& piece) { return piece->level == Level::light; });
  if (light != pieces.rend() && (*light)->until > focus) level = Level::light;
  if (level != Level::light) pieces.erase(pieces.begin(), light.base());

  const auto names = std::make_shared<std::vector<std::uint8_t>>();
  nettrace::Writer writer(header_,
                          [&](Bytes bytes) { names->insert(names->end(), bytes.begin(), bytes.end()); });
  methods_.write_rundown(writer, header_.ticks_at(now_));
  writer.finish();
  return {.runtime = &kTraits,
          .start = header_.start,
          .pieces = std::move(pieces),
          .compose =
              [header = header_, names, level](const Pieces& chosen, const ByteOutput& output) {
                compose_nettrace(header, chosen, *names, level, output);
              },
          .level = level,
          .has_paths = level != Level::light};
}

}  // namespace longpole::dotnet
