#include "queries/memory/heap_graph_files.h"

#include <memory>
#include <utility>

#include "analysis/footprint/memory_finding.h"
#include "analysis/holders/holder_ranking.h"
#include "base/text.h"

namespace longpole {

MemoryAnswer read_heap_graphs(InputFile& first, std::span<const Input::File> others, const StackTable& stacks,
                              const CaptureContext& context) {
  const Runtime& runtime = *first.runtime_of_graph();
  MemoryAnswer answer{{.runtime = &runtime.traits()},
                      {.name = others.empty() ? first.name() : counted(others.size() + 1, "file")}};
  std::optional<HeapHolders> holders;
  const auto rank = [&](InputFile& input) {
    answer.origin.heap_graph = std::make_shared<HeapGraph>(runtime.read_heap_graph(input));
    take_holders(answer.origin, holders, stacks);
  };
  rank(first);
  answer.origin.file = first.file();
  for (const Input::File& file : others) {
    InputFile input(file, context);
    if (input.runtime_of_graph() != &runtime)
      throw Error(input.name() + " cannot be pooled with a heap graph",
                  "Give heap graphs apart from other recordings.");
    if (&file == &others.back()) rank(input);
  }
  add_holders(answer.report, std::move(holders), stacks, context.warnings);
  return answer;
}

void take_holders(MemoryOrigin& origin, std::optional<HeapHolders>& holders, const StackTable& stacks) {
  if (!origin.heap_graph) return;
  HeapHolders ranked = rank_holders(*std::exchange(origin.heap_graph, nullptr), stacks);
  holders = holders ? compare_holders(*holders, std::move(ranked)) : std::move(ranked);
}

void add_holders(MemoryReport& report, std::optional<HeapHolders> holders, const StackTable& stacks,
                 Warnings& warnings) {
  if (!holders) return;
  if (!holders->why_partial.empty()) warnings.add(Warning::heap_graph_partial, holders->why_partial);
  report.holders = std::move(holders);
  report.finding = choose_memory_finding(report, stacks);
}

}  // namespace longpole
