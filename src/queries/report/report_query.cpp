#include "queries/report/report_query.h"

#include <algorithm>
#include <future>
#include <memory>
#include <utility>

#include "analysis/profile/profile_type.h"
#include "queries/memory/explain_memory.h"
#include "queries/profile/profile_query.h"
#include "recording/snapshot_notes.h"
#include "runtimes/go/events/activity_pass.h"
#include "runtimes/go/memory/collection_finder.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxSampleTypes = 8;

// The collections and CPU samples of the Go traces that are read for their requests.
class GoByproducts final : public go::Passenger {
 public:
  explicit GoByproducts(const std::vector<std::string>& app_prefixes)
      : stacks_(std::make_shared<StackTable>(app_prefixes)), ranking_(*stacks_, {}) {}

  void begin_trace() override {
    collections_ = go::find_collections_on_the_way(*stacks_, ranking_, {}, warnings_);
  }
  void begin_generation(const go_trace::Generation& generation, const go::TraceClock& clock) override {
    has_read_ = true;
    collections_->begin_generation(generation, clock);
  }
  void on_collector_event(go_trace::Type type, go_trace::Arguments arguments, Nanos time) override {
    collections_->on_collector_event(type, arguments, time);
  }
  void on_cpu_sample(StackId stack) override { cpu_.add(stack, go::kCpuSamplePeriod); }
  void advance_to(Nanos now) override { collections_->advance_to(now); }
  void break_off(Nanos now) override { collections_->break_off(now); }

  [[nodiscard]] bool has_read() const { return has_read_; }
  [[nodiscard]] Profile cpu() const {
    return {.type = std::string(name_of(ProfileType::cpu)),
            .unit = std::string(kNanoseconds),
            .rows = cpu_.rows()};
  }
  MemoryFindings memory() {
    MemoryReport report = ranking_.finish(warnings_);
    return {stacks_, std::move(report), {}, warnings_};
  }

 private:
  std::shared_ptr<StackTable> stacks_;
  MemoryRanking ranking_;
  Warnings warnings_;
  std::unique_ptr<go::Passenger> collections_;
  ProfileBuilder cpu_;
  bool has_read_ = false;
};

// A part that has no answer leaves the others theirs, but a wrong command line spoils all.
template <class Work>
std::optional<Error> failure_of(Work work) {
  try {
    work();
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

class FindingsGatherer {
 public:
  FindingsGatherer(const Recordings& recordings, const FindingsQuery& query, const Warnings& warnings)
      : recordings_(recordings),
        query_(query),
        found_{.name = recordings.name(),
               .description = std::string(describe(recordings.kind())),
               .warnings = warnings} {}

  Findings gather() {
    note_files();
    switch (recordings_.kind()) {
      case RecordingKind::go_trace: read_go_traces(); break;
      case RecordingKind::nettrace: read_nettraces(); break;
      case RecordingKind::pprof: read_pprof_files(); break;
      case RecordingKind::watch_log: read_memory(); break;
    }
    if (found_.memory) {
      found_.memory->origin.name = found_.name;
      found_.runtime = found_.memory->report.runtime;
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::shared_ptr<StackTable> new_stacks() const {
    return std::make_shared<StackTable>(query_.app_prefixes);
  }

  void note_files() {
    for (const Recording& recording : recordings_.all()) {
      if (recording.lasting_file.empty()) continue;
      found_.files.push_back(recording.lasting_file);
      if (auto note = note_beside(recording.lasting_file)) found_.snapshots.push_back(std::move(*note));
    }
    std::ranges::stable_sort(found_.snapshots, std::greater{}, &SnapshotNote::time);
  }

  void read_go_traces() {
    const auto stacks = new_stacks();
    GoByproducts byproducts(query_.app_prefixes);
    const std::optional<Error> failure = read_latency(stacks, &byproducts);
    if (failure && !byproducts.has_read()) throw Error(*failure);
    found_.memory = byproducts.memory();
    if (Profile cpu = byproducts.cpu(); !cpu.rows.empty())
      found_.profiles.push_back({stacks, std::move(cpu)});
  }

  // Each pass follows the loading of code for itself, so they cannot share a reading. They share the time.
  void read_nettraces() {
    found_.runtime = Runtime::dotnet;
    auto others = std::async(std::launch::async, [this] {
      failure_of([this] { read_profile(name_of(ProfileType::cpu)); });
      return failure_of([this] { read_memory(); });
    });
    const std::optional<Error> failure = read_latency(new_stacks(), nullptr);
    if (const std::optional<Error> of_memory = others.get(); failure && of_memory) throw Error(*of_memory);
  }

  void read_pprof_files() {
    std::vector<std::string> types;
    const std::optional<Error> failure = failure_of([&] { types = read_profile(""); });
    // A heap with nothing in use has still allocated.
    if (failure) types = {"alloc_space"};
    types.resize(std::min(types.size(), kMaxSampleTypes));
    for (const std::string& type : types) {
      if (failure || type != found_.profiles.front().profile.type) failure_of([&] { read_profile(type); });
    }
    if (failure && found_.profiles.empty()) throw Error(*failure);
    failure_of([this] { read_memory(); });
  }

  std::optional<Error> read_latency(const std::shared_ptr<StackTable>& stacks, go::Passenger* passenger) {
    std::vector<FeaturedRequest> featured;
    for (const SnapshotNote& note : found_.snapshots) {
      if (note.request) featured.push_back(*note.request);
    }
    Warnings warnings = found_.warnings;
    LatencyCollector collector(*stacks, warnings);
    ExampleCollector examples(collector, std::move(featured));
    const RequestSource source = [&](go::TracerOptions options, StackTable& table,
                                     RequestSink& /*collector*/) {
      options.passenger = passenger;
      return recordings_.requests(warnings)(options, table, examples);
    };
    std::optional<Error> failure = failure_of([&] {
      auto [requests, report] = explain_latency(source, query_.requests, collector, *stacks, warnings);
      auto details = detail_endpoints(report, requests.catalog, collector, examples, *stacks);
      found_.latency = {stacks,          std::move(report), std::move(details),    examples.shifts(),
                        requests.extent, requests.tracing,  requests.pooled_files, warnings};
    });
    if (failure) {
      found_.no_latency = {failure->what(), failure->next_step()};
      found_.warnings = warnings;
    }
    return failure;
  }

  // It looks for survivors in any recording, since it is not known beforehand which have them.
  void read_memory() {
    std::vector<SourceOptions> sources;
    for (const Recording& recording : recordings_.all()) sources.push_back({recording.path()});
    const auto stacks = new_stacks();
    const StopFlag never;
    Warnings warnings;
    auto [report, origin] = explain_memory(sources, {.leaks = true}, {}, *stacks, nullptr, {never, warnings});
    warnings.remove(Warning::leaks_not_recorded);
    found_.memory = {stacks, std::move(report), std::move(origin), warnings};
  }

  // Returns all the types that the recordings can have.
  std::vector<std::string> read_profile(std::string_view type) {
    const auto stacks = new_stacks();
    Warnings warnings;
    ProfileAnswer answer = make_profile(recordings_, {std::string(type)}, *stacks, warnings);
    found_.profiles.push_back({stacks, std::move(answer.profile), warnings});
    return std::move(answer.types);
  }

  const Recordings& recordings_;
  const FindingsQuery& query_;
  Findings found_;
};

}  // namespace

Findings gather_findings(const Recordings& recordings, const FindingsQuery& query, const Warnings& warnings) {
  return FindingsGatherer(recordings, query, warnings).gather();
}

}  // namespace longpole
