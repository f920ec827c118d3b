#include "net/tls_context.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/error.h"

namespace longpole {
namespace {

using TlsContext = boost::asio::ssl::context;

// Where the big distributions keep their root certificates. OpenSSL knows only the build machine's path.
constexpr std::array kRootBundles{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                  "/etc/ssl/cert.pem"};

// OpenSSL's own words for a file that it cannot open do not say why.
[[noreturn]] void refuse_pem(std::string_view what, const std::string& path, const std::string& why,
                             const std::string& next_step) {
  throw Error(fmt::format("cannot read {} from {}: {}", what, path,
                          ::access(path.c_str(), R_OK) == 0 ? why : describe_errno(errno)),
              next_step);
}

void trust(TlsContext& context, const std::string& ca_file) {
  boost::system::error_code error;
  if (ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(context.native_handle());
    for (const char* bundle : kRootBundles) {
      if (!context.load_verify_file(bundle, error)) break;
    }
  } else if (context.load_verify_file(ca_file, error)) {
    refuse_pem("certificates", ca_file, error.message(),
               "Give --ca-file a PEM file with the certificate that signed the server's.");
  }
}

void identify(TlsContext& context, const HttpSettings& settings) {
  if (settings.cert_file.empty()) {
    throw UsageError("--key is the key of a client certificate, and --cert is not given",
                     "Add --cert FILE, or leave it out.");
  }
  boost::system::error_code error;
  if (context.use_certificate_chain_file(settings.cert_file, error))
    refuse_pem("a client certificate", settings.cert_file, error.message(), "Give --cert a PEM file.");
  // OpenSSL would otherwise ask for a passphrase on the terminal, at every connection.
  context.set_password_callback([](std::size_t /*room*/, TlsContext::password_purpose) { return ""; });
  const std::string& key_file = settings.key_file.empty() ? settings.cert_file : settings.key_file;
  if (context.use_private_key_file(key_file, TlsContext::pem, error)) {
    refuse_pem("the certificate's key", key_file, "it has no such key, or only one with a passphrase",
               "Give --key a PEM file with the key of --cert. `openssl pkey` removes a passphrase.");
  }
}

}  // namespace

TlsContext make_tls_context(const HttpSettings& settings) {
  TlsContext context(TlsContext::tls_client);
  trust(context, settings.ca_file);
  if (!settings.cert_file.empty() || !settings.key_file.empty()) identify(context, settings);
  return context;
}

}  // namespace longpole
