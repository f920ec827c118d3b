#include "runtimes/go/live/profile_pages.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "formats/pprof/merge.h"
#include "io/compression.h"
#include "model/profile_type.h"
#include "runtimes/go/live/answers.h"
#include "runtimes/source_options.h"

namespace longpole::go {
namespace {

constexpr std::string_view kCpuPage = "profile";
// A CPU profile is sent only at its end, so it is taken in pieces, and Ctrl+C still gets an answer.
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
                                                          {"goroutineleak", "goroutineleak"},
                                                          {"threadcreate", "threadcreate"}});

std::string seconds_query(Nanos duration) {
  return fmt::format("seconds={}", std::max<Nanos>(1, (duration + kSecond / 2) / kSecond));
}

std::string_view page_of(std::string_view type) {
  const auto known = std::ranges::find(kPagesOfTypes, type, &PageOfType::type);
  return known == kPagesOfTypes.end() ? "" : known->page;
}

// heap and allocs have the same sample types, and so do mutex and block.
bool has_type(std::string_view page, std::string_view type) {
  const std::string_view usual = page_of(type);
  if (page == "heap" || page == "allocs") return usual == "heap" || usual == "allocs";
  if (page == "mutex" && (type == "delay" || type == "contentions")) return true;
  // Any type that we do not know may be a custom profile's.
  return usual.empty() ? !profile_type_named(type) : usual == page;
}

std::vector<std::uint8_t> merged(const std::vector<FetchedProfile>& pieces) {
  std::vector<Bytes> profiles;
  profiles.reserve(pieces.size());
  for (const FetchedProfile& piece : pieces) profiles.emplace_back(piece.uncompressed);
  return gzipped(as_bytes(pprof::merge_profiles(profiles)));
}

std::vector<std::uint8_t> fetch_cpu_profile(const PprofEndpoint& endpoint, const CaptureContext& context) {
  std::vector<FetchedProfile> pieces;
  Nanos left = endpoint.duration.value_or(kDefaultDuration);
  try {
    do {
      const Nanos length = std::min(left, pieces.empty() ? kSecond : kLongestPiece);
      pieces.push_back(fetch_pprof(endpoint, kCpuPage, seconds_query(length), kPageTimeout, context.stop));
      // Only its bytes are needed from here on.
      const Nanos covered = std::exchange(pieces.back().profile, {}).duration_ns;
      left -= std::max(length, std::clamp<Nanos>(covered, 0, left) / kSecond * kSecond);
    } while (left >= kSecond / 2);
  } catch (const HttpCancelled&) {
    if (pieces.empty()) throw;
    context.warnings.add(Warning::interrupted);
  } catch (const Error& error) {
    if (pieces.empty()) throw;
    context.warnings.add(Warning::target_gone, error.what());
  }
  return pieces.size() == 1 ? pieces.front().as_sent : merged(pieces);
}

std::vector<std::uint8_t> fetch_profile(const PprofEndpoint& endpoint, const PageRequest& request,
                                        const CaptureContext& context) {
  if (request.page == kCpuPage) return fetch_cpu_profile(endpoint, context);
  std::vector<std::string> options;
  if (request.is_timed) options.push_back(seconds_query(endpoint.duration.value_or(kDefaultDuration)));
  if (endpoint.forces_gc) options.emplace_back("gc=1");
  return fetch_pprof(endpoint, request.page, fmt::format("{}", fmt::join(options, "&")),
                     kPageTimeout + endpoint.duration.value_or(0), context.stop)
      .as_sent;
}

}  // namespace

std::vector<std::string_view> served_profile_types() {
  std::vector<std::string_view> types;
  types.reserve(kPagesOfTypes.size());
  for (const PageOfType& each : kPagesOfTypes) types.push_back(each.type);
  return types;
}

std::optional<PageRequest> page_for_profile(const PprofEndpoint& endpoint, std::string_view type) {
  // These two pages are not profiles, and one of them is the service's command line.
  const std::string& given = endpoint.given_page;
  const std::string_view named = given == "cmdline" || given == "symbol" ? std::string_view() : given;
  if (named.substr(0, named.find("%20")) == "trace") return std::nullopt;
  const std::string_view usual = type.empty() ? kCpuPage : page_of(type);
  const bool is_as_given = !named.empty() && (type.empty() || has_type(named, type));
  if (!is_as_given && usual.empty()) return std::nullopt;

  // What is in use is a level, and its change over a few seconds says little. So only `seconds` in the URL
  // asks for that change; --duration does not.
  const std::string_view meant = type.empty() ? named : usual;
  const bool accumulates = meant == "allocs" || meant == "mutex" || meant == "block";
  return PageRequest{std::string(is_as_given ? named : usual),
                     (endpoint.has_seconds && is_as_given) || (endpoint.duration && accumulates)};
}

Recording record_profile_page(const PprofEndpoint& endpoint, const PageRequest& request,
                              const std::string& save, const CaptureContext& context) {
  SavedCopy copy({save}, context.warnings);
  const std::string name = endpoint.base.authority();
  try {
    const std::vector<std::uint8_t> profile = fetch_profile(endpoint, request, context);
    const auto spool = std::make_shared<Spool>();
    spool->write(profile);
    copy.write(profile);
    return {name, copy.commit(), spool};
  } catch (const HttpCancelled&) {
    throw Error(fmt::format("stopped before {} sent anything", name), "Let it run for a few seconds.");
  }
}

}  // namespace longpole::go
