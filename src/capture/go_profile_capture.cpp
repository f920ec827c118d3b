#include "capture/go_profile_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "capture/pprof_capture.h"
#include "formats/pprof/writer.h"
#include "sources/compression.h"

namespace longpole {
namespace {

constexpr std::string_view kCpuPage = "profile";
// A CPU profile is sent only at its end, so it is taken in pieces, for Ctrl+C to have an answer.
constexpr Nanos kLongestPiece = 2 * kSecond;
constexpr Nanos kPageTimeout = 60 * kSecond;

struct PageOfType {
  std::string_view type;
  std::string_view page;
};

constexpr auto kPagesOfTypes = std::to_array<PageOfType>({{"cpu", kCpuPage},
                                                          {"samples", kCpuPage},
                                                          {"heap", "heap"},
                                                          {"inuse_space", "heap"},
                                                          {"inuse_objects", "heap"},
                                                          {"allocs", "allocs"},
                                                          {"alloc_space", "allocs"},
                                                          {"alloc_objects", "allocs"},
                                                          {"mutex", "mutex"},
                                                          {"block", "block"},
                                                          {"delay", "block"},
                                                          {"contentions", "block"},
                                                          {"goroutine", "goroutine"},
                                                          {"goroutines", "goroutine"},
                                                          {"threadcreate", "threadcreate"}});

std::string seconds_query(Nanos duration) {
  return fmt::format("seconds={}", std::max<Nanos>(1, (duration + kSecond / 2) / kSecond));
}

std::vector<pprof::Profile> fetch_cpu_pieces(const GoEndpoint& endpoint, const CaptureContext& context) {
  std::vector<pprof::Profile> pieces;
  Nanos left = endpoint.duration.value_or(kDefaultDuration);
  try {
    do {
      const Nanos length = std::min(left, pieces.empty() ? kSecond : kLongestPiece);
      pieces.push_back(fetch_pprof(endpoint, kCpuPage, seconds_query(length), kPageTimeout, context.stop));
      left -= std::max(length, std::clamp<Nanos>(pieces.back().duration_ns, 0, left) / kSecond * kSecond);
    } while (left >= kSecond / 2);
  } catch (const HttpCancelled&) {
    if (pieces.empty()) throw;
    context.warnings.add(Warning::interrupted);
  } catch (const Error& error) {
    if (pieces.empty()) throw;
    context.warnings.add(Warning::target_gone, error.what());
  }
  return pieces;
}

std::vector<pprof::Profile> fetch_pieces(const GoEndpoint& endpoint, std::string_view page,
                                         const CaptureContext& context) {
  if (page == kCpuPage) return fetch_cpu_pieces(endpoint, context);
  // What is in use is a level, and its change over a few seconds says little.
  const bool is_timed = endpoint.duration && (page == "allocs" || page == "mutex" || page == "block");
  return {fetch_pprof(endpoint, page, is_timed ? seconds_query(*endpoint.duration) : "",
                      kPageTimeout + endpoint.duration.value_or(0), context.stop)};
}

}  // namespace

std::vector<std::string_view> go_profile_types() {
  std::vector<std::string_view> types;
  types.reserve(kPagesOfTypes.size());
  for (const PageOfType& each : kPagesOfTypes) types.push_back(each.type);
  return types;
}

std::optional<std::string_view> go_profile_page(std::string_view url, std::string_view type) {
  url = url.substr(0, url.find('?'));
  const std::string_view named = contains(url, "/pprof/") ? url.substr(url.rfind('/') + 1) : "";
  if (named == "trace") return std::nullopt;
  const auto in_url = std::ranges::find(kPagesOfTypes, named, &PageOfType::page);
  if (type.empty()) return in_url == kPagesOfTypes.end() ? kCpuPage : in_url->page;
  if (named == "mutex" && (type == "delay" || type == "contentions")) return in_url->page;
  const auto of_type = std::ranges::find(kPagesOfTypes, type, &PageOfType::type);
  return of_type == kPagesOfTypes.end() ? std::nullopt : std::optional(of_type->page);
}

Recording fetch_go_profile(const GoEndpoint& endpoint, std::string_view page, const std::string& save,
                           const CaptureContext& context) {
  SavedCopy copy(context.warnings);
  if (!save.empty()) copy.save_as(save);
  const std::string name = endpoint.base.authority();
  try {
    const std::string merged = pprof::write_merged(fetch_pieces(endpoint, page, context));
    const auto spool = std::make_shared<Spool>();
    spool->write(as_bytes(merged));
    if (!save.empty()) copy.write(gzipped(as_bytes(merged)));
    return {name, copy.commit(), spool};
  } catch (const HttpCancelled&) {
    throw Error(fmt::format("stopped before {} sent anything", name), "Let it run for a few seconds.");
  }
}

}  // namespace longpole
