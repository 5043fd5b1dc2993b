#include "standin/core/surfaces.h"

#include <cstring>

#include "standin/core/memory.h"
#include "standin/core/streams.h"

namespace clutch::standin {
namespace {

struct Surface {
  static constexpr const char* kind = "surface";

  int device;
  Address memory;
  std::size_t row_size;
  std::size_t rows;
  Progress uses;
};

struct Parameters {
  void* surface;
  Address linear;
  std::uint64_t pitch;
  std::uint32_t row_size;
  std::uint32_t rows;
  std::uint64_t fills_surface;
};

Handles<Surface>& surfaces() { return the<Handles<Surface>>(); }

}  // namespace

Result create_surface(void** surface, Address memory, std::size_t row_size, std::size_t rows) {
  return operate("create_surface",
                 [&] { *surface = surfaces().add({context(), memory, row_size, rows}); });
}

Result destroy_surface(void* surface) {
  return operate_surely([&] {
    demand(surfaces().own(surface).uses.known_finished(), "a kernel may still use the surface");
    surfaces().remove(surface);
    tally("destroy_surface");
  });
}

void launch_surface_kernel(LateStream& stream, const Launch& launch) {
  constexpr std::uint64_t piece = 16;
  demand(*static_cast<const std::size_t*>(launch.extra[3]) == sizeof(Parameters),
         "the parameters have another size");
  const Parameters given = *static_cast<const Parameters*>(launch.extra[1]);
  Surface& surface = surfaces().own(given.surface);
  demand(given.row_size == surface.row_size && given.rows == surface.rows,
         "the copy does not have the surface's size");
  demand((given.linear | given.pitch | given.row_size) % piece == 0, "the copy is not aligned");
  demand(piece * launch.grid[0] * launch.block[0] >= given.row_size &&
             launch.grid[1] * launch.block[1] >= given.rows,
         "the grid does not cover the surface");
  const std::span<std::byte> texels = reach_from_device(stream, surface.memory);
  const std::span<std::byte> linear = reach_from_device(stream, given.linear);
  demand(given.pitch * (given.rows - 1) + given.row_size <= linear.size(),
         "the rows pass the end of their memory");
  tally("surface_copies");
  stream.use(surface.uses);
  stream.enqueue([=] {
    for (std::size_t row = 0; row < given.rows; ++row) {
      std::byte* to = &linear[row * given.pitch];
      std::byte* from = &texels[row * given.row_size];
      if (given.fills_surface) std::swap(to, from);
      std::memcpy(to, from, given.row_size);
    }
  });
}

}  // namespace clutch::standin
