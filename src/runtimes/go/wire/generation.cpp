#include "runtimes/go/wire/generation.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/id.h"
#include "base/text.h"
#include "runtimes/go/wire/event_cursor.h"

namespace longpole::go_trace {
namespace {

constexpr std::uint64_t kMaxTableId = 8 << 20;
// A Go program ends at 10,000 threads, unless it raises that limit.
constexpr std::size_t kMaxThreads = 50'000;
// A large service has some 20,000 stacks in a generation, and 100 samples a second for each core.
constexpr std::size_t kMaxFrames = 4'000'000;
constexpr std::size_t kMaxStacks = 1'000'000;
constexpr std::size_t kMaxSamples = 1'000'000;

class GenerationDecoder {
 public:
  GenerationDecoder(const RawGeneration& raw, Generation& out) : raw_(raw), out_(out) {
    // Ids are nearly dense, so a huge one is damage, and must not size a table.
    for (const Batch& batch : raw.batches) id_limit_ += batch.payload.size() / 2;
  }

  void decode() {
    for (const Batch& batch : raw_.batches) add(batch);
    if (raw_.ending == RawGeneration::Ending::marker) count(Type::EndOfGeneration);
    if (out_.ticks_per_second == 0) throw MissingTables("it has no clock frequency");
    std::ranges::stable_sort(out_.cpu_samples, {}, &Generation::CpuSample::ticks);

    // The runtime writes stacks and then strings last, so a cut anywhere leaves one of them short.
    for (const Generation::Frame& frame : out_.frames) {
      if (!has_string(frame.function) || !has_string(frame.file))
        throw MissingTables("its string table is incomplete");
    }
    if (out_.stacks.empty() && events_need_tables()) {
      throw MissingTables("its tables are missing");
    }
  }

 private:
  void add(const Batch& batch) {
    count(batch.is_experimental ? Type::ExperimentalBatch : Type::EventBatch);
    if (batch.is_experimental || batch.payload.empty()) return;

    ByteCursor cursor(batch.payload);
    const auto section = static_cast<Type>(batch.payload[0]);
    switch (section) {
      case Type::Strings:
      case Type::Stacks:
      case Type::CPUSamples:
      case Type::Sync:
        cursor.byte();
        count(section);
        break;
      case Type::Frequency: break;
      default: add_events(batch); return;
    }
    while (!cursor.at_end()) add_record(cursor, batch);
    if (!cursor.ok()) throw Damage(fmt::format("a {} batch ends inside a record", spec_of(section).name));
  }

  void add_events(const Batch& batch) {
    const auto [entry, is_new] = thread_index_.emplace(batch.thread, out_.threads.size());
    if (is_new) out_.threads.push_back({batch.thread, {}});
    if (out_.threads.size() > kMaxThreads) throw OverLimit(kMaxThreads, "threads");
    out_.threads[entry->second].batches.push_back(batch);
  }

  void add_record(ByteCursor& cursor, const Batch& batch) {
    const auto type = static_cast<Type>(cursor.byte());
    count(type);
    switch (type) {
      case Type::String: add_string(cursor); break;
      case Type::Stack: add_stack(cursor); break;
      case Type::CPUSample: add_cpu_sample(cursor); break;
      case Type::Frequency: out_.ticks_per_second = cursor.varint(); break;
      case Type::ClockSnapshot: add_wall_clock(cursor, batch); break;
      default: throw Damage(fmt::format("a table holds a record of type {}", index_of(type)));
    }
  }

  void add_string(ByteCursor& cursor) {
    const std::uint64_t id = table_id(cursor);
    if (id >= out_.strings.size()) out_.strings.resize(id + 1);
    out_.strings[id] = as_text(cursor.take(cursor.varint()));
  }

  void add_stack(ByteCursor& cursor) {
    Generation::Stack stack{table_id(cursor), out_.frames.size(), 0};
    for (std::uint64_t left = cursor.varint(); left > 0 && cursor.ok(); --left) {
      if (out_.frames.size() == kMaxFrames) throw OverLimit(kMaxFrames, "frames in its stacks");
      out_.frames.push_back({cursor.varint(), cursor.varint(), cursor.varint(), cursor.varint()});
      if (++stack.frame_count > kMaxStackDepth) throw OverLimit(kMaxStackDepth, "frames in a stack");
    }
    if (out_.stacks.size() == kMaxStacks) throw OverLimit(kMaxStacks, "stacks");
    out_.stacks.push_back(stack);
  }

  void add_cpu_sample(ByteCursor& cursor) {
    if (out_.cpu_samples.size() == kMaxSamples) throw OverLimit(kMaxSamples, "CPU samples");
    Generation::CpuSample& sample = out_.cpu_samples.emplace_back();
    sample.ticks = cursor.varint();
    sample.thread = cursor.varint();
    cursor.varint();  // The processor.
    sample.goroutine = cursor.varint();
    sample.stack = cursor.varint();
  }

  void add_wall_clock(ByteCursor& cursor, const Batch& batch) {
    constexpr std::uint64_t kLatestSecond = 4'000'000'000;
    const std::uint64_t ticks = batch.ticks + cursor.varint();
    cursor.varint();  // The monotonic clock.
    const std::uint64_t seconds = cursor.varint();
    const std::uint64_t nanos = cursor.varint();
    if (seconds > kLatestSecond || nanos > kSecond) return;
    out_.wall_clock = {ticks, WallTime{static_cast<Nanos>(seconds * kSecond + nanos)}};
  }

  std::uint64_t table_id(ByteCursor& cursor) const {
    const std::uint64_t id = cursor.varint();
    if (id > id_limit_) {
      throw Damage(fmt::format("a table holds the id {}, past the limit of {} in a generation of this size",
                               with_commas(id), with_commas(std::min(id_limit_, kMaxTableId))));
    }
    if (id > kMaxTableId) throw OverLimit(kMaxTableId, "ids in a table");
    return id;
  }

  [[nodiscard]] bool has_string(std::uint64_t id) const {
    return id == 0 || out_.string(id).data() != nullptr;
  }

  [[nodiscard]] bool events_need_tables() const {
    for (const Generation::Thread& thread : out_.threads) {
      for (EventCursor cursor(thread.batches); cursor.next();) {
        const TypeSpec& spec = spec_of(cursor.type());
        const Arguments arguments = cursor.read_arguments();
        for (std::size_t i = 0; i < spec.argument_count; ++i) {
          const Meaning meaning = spec.arguments[i].meaning;
          if (meaning == Meaning::stack && arguments[i] != 0) return true;
          if (meaning == Meaning::string && !has_string(arguments[i])) return true;
        }
      }
    }
    return false;
  }

  void count(Type type) { ++out_.structural_counts[index_of(type)]; }

  const RawGeneration& raw_;
  Generation& out_;
  std::uint64_t id_limit_ = 65536;
  boost::unordered_flat_map<std::uint64_t, std::size_t> thread_index_;
};

}  // namespace

OverLimit::OverLimit(std::uint64_t limit, std::string_view of_what)
    : Damage(fmt::format("over {} {}", with_commas(limit), of_what)) {}

void decode_generation(const RawGeneration& raw, Version version, Generation& out) {
  out.version = version;
  out.number = raw.number;
  out.ticks_per_second = 0;
  out.wall_clock.reset();
  out.threads.clear();
  out.cpu_samples.clear();
  out.strings.clear();
  out.stacks.clear();
  out.frames.clear();
  out.structural_counts = {};
  GenerationDecoder(raw, out).decode();
}

}  // namespace longpole::go_trace
