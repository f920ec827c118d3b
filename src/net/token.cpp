#include "net/token.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <array>
#include <new>

#include "base/bytes.h"

namespace longpole {

bool is_same_token(std::string_view given, std::string_view token) {
  // Digests have one length, which CRYPTO_memcmp needs.
  const auto digest_of = [](std::string_view text) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    if (SHA256(as_bytes(text).data(), text.size(), digest.data()) == nullptr) throw std::bad_alloc();
    return digest;
  };
  return CRYPTO_memcmp(digest_of(given).data(), digest_of(token).data(), SHA256_DIGEST_LENGTH) == 0;
}

}  // namespace longpole
