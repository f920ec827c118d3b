// The functions of grpc-go, and of the code generated for it, that show where a call is.
#pragma once

#include <string>
#include <string_view>

namespace longpole::go {

// The rest of a function's name if it belongs to gRPC's server, such as "handleStream"; else empty.
std::string_view grpc_server_method(std::string_view function);

// Whether a goroutine that starts in this server method exists for one call.
bool starts_grpc_call(std::string_view server_method);

// Whether this server method calls the functions that serve calls.
bool calls_grpc_methods(std::string_view server_method);
// From 1.84 on, unary and streaming calls share one path, on which only unary ones pass through this.
bool wraps_unary_call(std::string_view server_method);
// The server calls these beside a call's method.
bool is_grpc_stats_handler(std::string_view function);

// "shop/pb._Stock_Reserve_Handler" gives "Stock/Reserve". Any other function gives nothing.
std::string grpc_method_of(std::string_view function);

}  // namespace longpole::go
