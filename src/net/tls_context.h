#pragma once

#include <boost/asio/ssl/context.hpp>

#include "net/http_settings.h"

namespace longpole {

// A client's TLS context, with the certificates that it trusts and any of its own. Throws Error.
boost::asio::ssl::context make_tls_context(const HttpSettings& settings);

}  // namespace longpole
