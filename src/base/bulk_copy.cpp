#include "base/bulk_copy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#ifdef __clang__
// The next header needs _Bool, which only GCC provides in standard C++.
using _Bool = bool;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
#endif
#include <sys/platform/x86.h>
#endif

namespace clutch {
namespace {

#ifdef __x86_64__
constexpr std::size_t line = 64;
/// How far ahead to prefetch. The source is mostly in memory or in other cores' caches, and the
/// hardware's own prefetcher keeps too few lines in flight.
constexpr std::size_t fetched_ahead = 64 * line;

/// Copies up to the last whole cache line, because streaming stores are quick only for whole lines.
/// Returns the number of bytes copied.
[[gnu::target("avx2")]] std::size_t stream_lines(std::byte* to, const std::byte* from,
                                                 std::size_t size) {
  std::size_t done = -reinterpret_cast<std::uintptr_t>(to) % line;
  std::memcpy(to, from, done);
  for (std::size_t at = 0; at < fetched_ahead; at += line) _mm_prefetch(from + at, _MM_HINT_T1);
  for (; size - done >= line; done += line) {
    _mm_prefetch(from + std::min(done + fetched_ahead, size - 1), _MM_HINT_T1);
    for (std::size_t part = done; part < done + line; part += sizeof(__m256i)) {
      _mm256_stream_si256(reinterpret_cast<__m256i*>(to + part),
                          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + part)));
    }
  }
  _mm_sfence();
  return done;
}
#endif

}  // namespace

void copy_past_cache(void* destination, const void* source, std::size_t size) {
  auto* to = static_cast<std::byte*>(destination);
  const auto* from = static_cast<const std::byte*>(source);
  std::size_t done = 0;
#ifdef __x86_64__
  // Streaming needs a fence, which pays only for many lines. Ask the C library about AVX2, because
  // the compiler's own test would query the processor whenever the driver is opened, which is slow
  // in a virtual machine.
  if (size >= fetched_ahead && CPU_FEATURE_ACTIVE(AVX2)) done = stream_lines(to, from, size);
#endif
  std::memcpy(to + done, from + done, size - done);
}

}  // namespace clutch
