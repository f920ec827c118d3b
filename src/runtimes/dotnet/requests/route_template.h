#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace longpole::dotnet {

struct RouteSegment {
  std::string text;
  bool has_parameter = false;
  bool takes_rest = false;  // It stands for several segments of the path.
};

// The path's segments, unescaped, without the empty ones.
std::vector<RouteSegment> split_path(std::string_view path);

// "/orders/7" and "[id, 7]" give "orders" and "{id}".
std::vector<RouteSegment> rebuild_template(std::string_view path, std::string_view values);

// The same from a controller's own template, such as "orders/{id:int}/{page?}". It has as many segments as
// the path.
std::vector<RouteSegment> apply_template(std::string_view path, std::string_view route_template);

// A number, a GUID, a hash or the like.
bool looks_like_id(std::string_view segment);

}  // namespace longpole::dotnet
