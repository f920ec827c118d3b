#include "output/page/page_tables.h"

#include <algorithm>

#include "analysis/blame/blame.h"
#include "base/text.h"
#include "output/text/text_style.h"
#include "output/words/chain_words.h"

namespace longpole {
namespace {

constexpr std::size_t kMaxNameOnPage = 500;
constexpr std::size_t kBytesOfARow = 24;

}  // namespace

PageTables::PageTables() : files_(1), functions_{{"(unknown)"}}, frames_(1) {}

std::uint32_t PageTables::file(std::string_view name) {
  if (name.empty()) return 0;
  const auto [entry, is_new] = file_numbers_.try_emplace(std::string(name), files_.size());
  if (is_new) bytes_ += files_.emplace_back(shorten(valid_utf8(name), kMaxNameOnPage)).size();
  return entry->second;
}

std::uint32_t PageTables::function(const StackTable& stacks, FunctionId id) {
  const std::string_view name = stacks.name(id);
  if (name.empty()) return 0;
  if (const auto known = function_numbers_.find(name); known != function_numbers_.end()) return known->second;
  functions_.push_back({shorten(valid_utf8(name), kMaxNameOnPage), stacks.owner(id)});
  bytes_ += kBytesOfARow + 2 * functions_.back().name.size();
  return function_numbers_[std::string(name)] = static_cast<std::uint32_t>(functions_.size() - 1);
}

std::uint32_t PageTables::stack(const StackTable& stacks, StackId id) {
  if (const auto known = frame_numbers_.find({&stacks, id}); known != frame_numbers_.end())
    return known->second;
  std::uint32_t number = 0;
  for (const StackId prefix : stacks.outermost_first(id)) {
    const auto [entry, is_new] = frame_numbers_.try_emplace({&stacks, prefix}, frames_.size());
    if (is_new) {
      const Frame& frame = stacks.frame(prefix);
      frames_.push_back(
          {number, function(stacks, frame.function), file(stacks.text(frame.file)), frame.line});
      bytes_ += kBytesOfARow;
    }
    number = entry->second;
  }
  return number;
}

std::uint32_t PageTables::chain(const StackTable& stacks, Chain links, StackId blamed,
                                const RuntimeTraits& runtime, std::span<const StackId> callers) {
  std::vector<std::size_t> key{index_of(blamed), callers.size()};
  for (const StackId caller : callers) key.push_back(index_of(caller));
  for (const Link& link : links) {
    key.insert(key.end(),
               {index_of(link.role), index_of(link.kind), index_of(link.evidence), index_of(link.wait_on),
                index_of(link.stack), index_of(link.before), index_of(link.detail), index_of(link.service),
                index_of(link.callee), link.is_of_several ? 1U : 0U});
  }
  const auto [entry, is_new] = chain_numbers_.try_emplace(std::move(key), chains_.size());
  if (!is_new) return entry->second;

  WordedChain worded{kind_of(links),
                     std::string(state_in_words(links, stacks, runtime)),
                     headline(links, blamed, stacks, runtime),
                     short_location(stacks, blamed),
                     stack(stacks, blamed),
                     site_index(links, blamed, stacks)};
  bytes_ += 4 * kBytesOfARow + worded.state.size() + worded.headline.size() + worded.location.size();
  for (std::string& sentence : chain_in_words(links, blamed, stacks, runtime, callers)) {
    bytes_ += kBytesOfARow + sentence.size();
    const std::uint32_t number = stack(stacks, links[worded.links.size()].stack);
    worded.links.push_back({std::move(sentence), number});
  }
  chains_.push_back(std::move(worded));
  return entry->second;
}

void PageTables::write(Json& json) const {
  json.key("files").array(files_, [&](const std::string& name) { json.value(name); });
  json.key("functions").array(functions_, [&](const Function& each) {
    json.tuple(each.name, short_function(each.name), index_of(each.owner));
  });
  json.key("frames").array(
      frames_, [&](const Line& each) { json.tuple(each.caller, each.function, each.file, each.line); });
  json.objects("chains", chains_, [&](const WordedChain& each) {
    json.field("kind", name_of(each.kind));
    json.field("state", each.state);
    json.field("headline", each.headline);
    json.field("location", each.location);
    json.field("blamed", each.blamed);
    json.field("site", each.site);
    json.key("links").array(each.links, [&](const WordedLink& link) { json.tuple(link.words, link.stack); });
  });
}

}  // namespace longpole
