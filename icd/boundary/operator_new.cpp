// The library has its own copy of the C++ runtime, so these operators do not replace the
// application's.

#include <cstdlib>
#include <new>

#include "base/reserve.h"

void* operator new(std::size_t size) {
  void* memory = std::malloc(size > 0 ? size : 1);
  if (!memory) memory = clutch::take_from_reserve(size);
  if (!memory) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept {
  if (!clutch::return_to_reserve(memory)) std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
