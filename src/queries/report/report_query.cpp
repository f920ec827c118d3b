#include "queries/report/report_query.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "analysis/memory/heap_profile_ranking.h"
#include "io/file_identity.h"
#include "model/profile_type.h"
#include "queries/memory/memory_query.h"
#include "queries/profile/profile_query.h"
#include "queries/report/trace_findings.h"
#include "recording/snapshot_notes.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxSampleTypes = 8;

// Catches an Error, so that one part with no answer does not stop the others. A UsageError stops them all.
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
        found_{.name = recordings.name(), .description = recordings.description(), .warnings = warnings} {}

  Findings gather() {
    note_files();
    if (recordings_.is_trace()) {
      add_trace_findings(recordings_, query_, found_);
    } else if (recordings_.format() == Format::pprof) {
      read_pprof_files();
    } else {
      read_memory();
    }
    if (found_.memory) {
      found_.memory->origin.name = found_.name;
      found_.runtime = found_.memory->report.runtime;
    }
    if (recordings_.is_trace()) found_.runtime = &recordings_.traits();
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

  void read_pprof_files() {
    std::vector<std::string> types;
    const std::optional<Error> failure = failure_of([&] { types = read_profile(""); });
    // A heap profile with nothing in use may still have allocations.
    if (failure) types = {"alloc_space"};
    types.resize(std::min(types.size(), kMaxSampleTypes));
    for (const std::string& type : types) {
      if (failure || type != found_.profiles.front().profile.type) failure_of([&] { read_profile(type); });
    }
    if (failure && found_.profiles.empty()) throw Error(*failure);
    failure_of([this] { read_memory(); });
  }

  // Always looks for surviving objects, since there is no telling beforehand which recordings have them.
  void read_memory() {
    std::vector<Input::File> files;
    for (const Recording& recording : recordings_.all()) files.push_back({recording.path()});
    const auto stacks = new_stacks();
    Warnings warnings;
    auto [report, origin] = explain_memory(files, {.leaks = true}, {}, *stacks, {kNeverStop, warnings});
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

std::optional<Findings> findings_of_heap_graphs(std::span<const SourceOptions> sources,
                                                const FindingsQuery& query) {
  std::vector<Input::File> files;
  Findings found{.description = "a heap graph"};
  for (const SourceOptions& source : sources) {
    if (!can_be_read_later(source.source) ||
        (files.empty() && InputFile({source.source}).format() != Format::heap_graph))
      return std::nullopt;
    files.push_back({found.files.emplace_back(source.source)});
  }
  const auto stacks = std::make_shared<StackTable>(query.app_prefixes);
  Warnings warnings;
  auto [report, origin] = explain_memory(files, {}, {}, *stacks, {kNeverStop, warnings});
  found.name = origin.name;
  found.runtime = report.runtime;
  found.memory = {stacks, std::move(report), std::move(origin), warnings};
  return found;
}

std::optional<MemoryFindings> observe_heap_around(const std::function<void()>& trace, Target& target,
                                                  const FindingsQuery& query, const CaptureContext& context) {
  const auto stacks = std::make_shared<StackTable>(query.app_prefixes);
  Warnings warnings;
  const AnswerOr<HeapObservation> heap =
      target.heap_profiler(warnings)->observe_around(trace, *stacks, {context.stop, warnings});
  if (!heap) {
    context.warnings.add(Warning::heap_profile_unavailable, heap.why_not().cause);
    return std::nullopt;
  }
  MemoryReport report = rank_heap_observation(heap.value().profile, heap.value().process,
                                              heap.value().is_fresh, *stacks, warnings);
  return MemoryFindings{stacks, std::move(report), heap.value().origin, warnings};
}

}  // namespace longpole
