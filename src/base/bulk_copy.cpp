#include "base/bulk_copy.h"

#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace clutch {

void copy_past_cache(void* destination, const void* source, std::size_t size) {
  auto* to = static_cast<std::byte*>(destination);
  const auto* from = static_cast<const std::byte*>(source);
  std::size_t done = 0;
#ifdef __SSE2__
  // Such stores are quick only in whole lines, and the fence is worth only many of those.
  constexpr std::size_t line = 64;
  if (size >= 64 * line) {
    done = -reinterpret_cast<std::uintptr_t>(to) % line;
    std::memcpy(to, from, done);
    for (; size - done >= line; done += line) {
      for (std::size_t part = 0; part < line; part += sizeof(__m128i)) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + done + part),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done + part)));
      }
    }
    _mm_sfence();
  }
#endif
  std::memcpy(to + done, from + done, size - done);
}

}  // namespace clutch
