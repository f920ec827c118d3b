#include "runtimes/dotnet/live/recorder/nettrace_composer.h"

#include <utility>

#include "runtimes/dotnet/wire/marks.h"
#include "runtimes/dotnet/wire/reader.h"
#include "runtimes/dotnet/wire/request_events.h"
#include "runtimes/dotnet/wire/writer.h"

namespace longpole::dotnet {
namespace {

bool is_above_light(const nettrace::EventType& type) {
  const RequestEvent kind = request_event_of(type);
  return type.provider == kTaskProvider || type.provider == kPoolProvider ||
         type.provider == kSampleProvider || kind == RequestEvent::cpu_sample ||
         kind == RequestEvent::contention_start || kind == RequestEvent::contention_stop;
}

class Copier final : public nettrace::EventSink {
 public:
  Copier(nettrace::TypeTable& types, nettrace::Writer& writer, Level level)
      : writer_(writer), level_(level), reader_(types, *this) {}

  void feed(Bytes bytes) {
    reader_.feed(bytes);
    pass_on_losses();
  }

 private:
  void begin(const nettrace::TraceHeader& /*header*/) override {}
  [[nodiscard]] bool wants(const nettrace::EventType& type) const override {
    return level_ != Level::light || !is_above_light(type);
  }

  void on_event(const nettrace::Event& event) override {
    pass_on_losses();
    writer_.write(event);
  }

  void pass_on_losses() {
    writer_.note_lost(reader_.lost_events() - std::exchange(lost_, reader_.lost_events()));
  }

  nettrace::Writer& writer_;
  Level level_;
  nettrace::Reader reader_;
  std::uint64_t lost_ = 0;
};

}  // namespace

void compose_nettrace(nettrace::TraceHeader header, const Pieces& pieces, Bytes rundown, Level level,
                      const ByteOutput& output) {
  // A header's wall time is in whole milliseconds.
  const Nanos start = pieces.front()->from / kMillisecond * kMillisecond;
  header.start_ticks = header.ticks_at(start);
  header.start = WallTime{static_cast<Nanos>(header.start) + start};

  nettrace::TypeTable types;
  nettrace::Writer writer(header, output);
  if (level != Level::light) {
    // The window mark tells a reader that all events were on, so any that the snapshot lacks did not happen.
    const ByteWriter window =
        interval_payload(header.start_ticks, header.ticks_at(pieces.back()->until - start));
    for (const Mark& mark :
         {Mark{MarkKind::on_demand, header.start_ticks}, Mark{MarkKind::window, header.start_ticks, window}})
      writer.write(mark.event(types.intern(mark_type(mark.kind))));
  }
  for (const auto& piece : pieces) {
    Copier copier(types, writer, level);
    for (const auto& block : piece->blocks()) copier.feed(block);
  }
  Copier(types, writer, level).feed(rundown);
  writer.finish();
}

}  // namespace longpole::dotnet
