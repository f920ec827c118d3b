#include "queries/report/trace_findings.h"

#include <memory>
#include <optional>

#include "analysis/downstream/path_splicer.h"
#include "analysis/memory/memory_ranking.h"
#include "analysis/profile/activity_profiler.h"
#include "analysis/profile/profile_pool.h"
#include "analysis/report/example_collector.h"
#include "queries/memory/heap_graph_files.h"
#include "queries/memory/memory_query.h"

namespace longpole {
namespace {

std::vector<FeaturedRequest> featured_requests(const Findings& found) {
  std::vector<FeaturedRequest> featured;
  for (const SnapshotNote& note : found.snapshots) {
    if (note.request) featured.push_back(*note.request);
  }
  return featured;
}

// Each part has its own stack table, as the command that gives the same answer does.
struct LatencyPart {
  LatencyPart(const FindingsQuery& query, const Findings& found)
      : stacks(std::make_shared<StackTable>(query.app_prefixes)),
        warnings(found.warnings),
        examples(collector, featured_requests(found)) {
    if (query.graph) splicer.emplace(*query.graph, *stacks, examples);
  }

  RequestSink& sink() { return splicer ? static_cast<RequestSink&>(*splicer) : examples; }

  void add_to(Findings& found, AnswerOr<FoundRequests> requests, const FindingsQuery& query) {
    AnswerOr<LatencyAnswer> answer = rank_requests(std::move(requests), query.requests, collector, warnings);
    if (!answer) {
      found.no_latency = answer.why_not();
      found.warnings = warnings;
      return;
    }
    auto [all, report] = std::move(answer).value();
    if (query.graph) report.downstream = query.graph->report();
    auto details = detail_endpoints(report, all.catalog, collector, examples, *stacks);
    found.latency = {stacks,     std::move(report), std::move(details), examples.shifts(),
                     all.extent, all.tracing,       all.pooled_files,   warnings};
  }

  std::shared_ptr<StackTable> stacks;
  Warnings warnings;
  LatencyCollector collector{*stacks, warnings};
  ExampleCollector examples;
  std::optional<PathSplicer> splicer;
};

struct MemoryPart {
  explicit MemoryPart(const FindingsQuery& query)
      : stacks(std::make_shared<StackTable>(query.app_prefixes)) {}

  void add_to(Findings& found) {
    MemoryAnswer answer{ranking.finish(warnings), origin};
    if (!answer.report.has_many_heaps) add_holders(answer.report, std::move(holders), *stacks, warnings);
    warn_of_unnamed_frames(answer, warnings);
    found.memory = {stacks, std::move(answer.report), std::move(answer.origin), warnings};
  }

  std::shared_ptr<StackTable> stacks;
  Warnings warnings;
  MemoryRanking ranking{*stacks, {}};
  MemoryOrigin origin;
  std::optional<HeapHolders> holders;
};

struct CpuPart {
  explicit CpuPart(std::shared_ptr<StackTable> table) : stacks(std::move(table)) {}

  void add_to(Findings& found) {
    profile.rows = samples.rows();
    if (!profile.rows.empty()) found.profiles.push_back({stacks, profile, warnings});
  }

  std::shared_ptr<StackTable> stacks;
  Warnings warnings;
  CpuSampleProfiler samples;
  Profile profile{.type = std::string(name_of(ProfileType::cpu)), .unit = std::string(kNanoseconds)};
  Coverage coverage{profile, warnings};
};

class TraceFindings {
 public:
  TraceFindings(const Recordings& traces, const FindingsQuery& query, Findings& found)
      : traces_(traces),
        query_(query),
        found_(found),
        files_(traces.paths()),
        latency_(std::make_unique<LatencyPart>(query, found)),
        memory_(query),
        cpu_(traces.traits().lists_stacks_ahead ? latency_->stacks
                                                : std::make_shared<StackTable>(query.app_prefixes)) {}

  void gather() {
    AnswerOr<FoundRequests> requests = files_.size() == 1 ? read_alone() : read_pooled();
    latency_->add_to(found_, std::move(requests), query_);
    memory_.add_to(found_);
    cpu_.add_to(found_);
  }

 private:
  Reading read(const Recording& trace, RequestSink& requests) {
    Warnings of_file;
    InputFile input(trace, of_file);
    if (!query_.process.empty()) input.set_process(query_.process);
    // Always look for surviving objects, since there is no telling beforehand which recordings have them.
    Reading reading =
        traces_.runtime()->read(input, {.requests = {{requests, *latency_->stacks, latency_->warnings}},
                                        .request_options = query_.requests,
                                        .memory = {{memory_.ranking, *memory_.stacks, memory_.warnings}},
                                        .memory_query = {.leaks = true},
                                        .activity = {{cpu_.samples, *cpu_.stacks, cpu_.warnings}}});
    for (Warnings* part : {&latency_->warnings, &memory_.warnings, &cpu_.warnings}) part->add_all(of_file);
    memory_.origin = std::move(reading.memory_origin);
    take_holders(memory_.origin, memory_.holders, *memory_.stacks);
    cpu_.coverage.add(reading.extent.start, reading.activity_time);
    return reading;
  }

  AnswerOr<FoundRequests> read_alone() {
    return requests_of(traces_.name(), *traces_.runtime(), read(traces_.all().front(), latency_->sink()));
  }

  AnswerOr<FoundRequests> read_pooled() {
    RequestPooling pooling(files_, latency_->sink(), latency_->warnings);
    std::vector<std::string> only_timed;
    bool has_explained = false;
    std::size_t unreadable = 0;
    for (std::size_t index = 0; index < files_.size(); ++index) {
      memory_.ranking.begin_file(pooling.replicas(), index);
      try {
        const Reading reading = read(traces_.all()[index], pooling.begin_file(index));
        pooling.end_file(*traces_.runtime(), reading);
        has_explained |= !reading.no_requests && reading.tracing.can_explain;
        if (!reading.tracing.can_explain) only_timed.push_back(files_[index]);
      } catch (const UsageError&) {
        throw;
      } catch (const Error& error) {
        if (++unreadable == files_.size()) throw;
        pooling.skip_file(error.what());
        for (Warnings* part : {&memory_.warnings, &cpu_.warnings})
          part->add(Warning::file_skipped, error.what());
      }
    }
    return has_explained && !only_timed.empty() ? read_again_without(only_timed) : pooling.finish();
  }

  // Whether a trace can explain its requests is known only at its end, when they are already in the pool. So
  // leaving one out takes a second pass.
  AnswerOr<FoundRequests> read_again_without(std::span<const std::string> only_timed) {
    latency_ = std::make_unique<LatencyPart>(query_, found_);
    Warnings& warnings = latency_->warnings;
    return requests_in_all(without_only_timed(files_, only_timed, warnings), {kNeverStop, warnings})(
        query_.requests, *latency_->stacks, latency_->sink());
  }

  const Recordings& traces_;
  const FindingsQuery& query_;
  Findings& found_;
  std::vector<std::string> files_;
  std::unique_ptr<LatencyPart> latency_;
  MemoryPart memory_;
  CpuPart cpu_;
};

}  // namespace

void add_trace_findings(const Recordings& traces, const FindingsQuery& query, Findings& found) {
  TraceFindings(traces, query, found).gather();
}

}  // namespace longpole
