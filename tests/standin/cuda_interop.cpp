// The stand-in libcuda's graphics interop and external resources, and the little of libvulkan that
// exports a semaphore.
//
// OpenGL runs on the first device, if its context is EGL's and has version 4.5. A map copies the
// object to new device memory, and an unmap copies it back. Only buffers and RGBA8 textures can be
// registered, so the tests' other objects show what happens after a refusal.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>
#include <thread>

#pragma GCC visibility push(default)
#include <cuda.h>
extern "C" {
CUresult cuGLGetDevices_v2(unsigned* count, CUdevice* devices, unsigned room, int list);
CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource* resource, unsigned name, unsigned flags);
CUresult cuGraphicsGLRegisterImage(CUgraphicsResource* resource, unsigned name, unsigned target,
                                   unsigned flags);
void* vkGetInstanceProcAddr(void* instance, const char* name);
}
#pragma GCC visibility pop

#include "base/nap.h"
#include "device/vulkan/abi.h"
#include "gl/values.h"
#include "standin/core/addresses.h"
#include "standin/core/memory.h"
#include "standin/core/surfaces.h"
#include "standin/cuda_array.h"
#include "standin/shared_semaphore.h"

using namespace clutch::gl;
using namespace clutch::standin;
namespace standin = clutch::standin;
namespace vulkan = clutch::vulkan;

namespace {

void* egl_function(const char* name) {
  void* library = dlopen("libEGL.so.1", RTLD_NOW | RTLD_NOLOAD);
  return library ? dlsym(library, name) : nullptr;
}

/// Only functions that name their object are called, so the context's bindings stay as they are.
template <class Return = void, class... Args>
Return gl(const char* name, Args... arguments) {
  const auto find = reinterpret_cast<void* (*)(const char*)>(egl_function("eglGetProcAddress"));
  return reinterpret_cast<Return (*)(Args...)>(find(name))(arguments...);
}

bool has_gl_context() {
  const auto current = reinterpret_cast<void* (*)()>(egl_function("eglGetCurrentContext"));
  constexpr Enum GL_VERSION = 0x1F02;
  return current && current() &&
         std::string_view(gl<const char*>("glGetString", GL_VERSION)).starts_with("4.");
}

/// Counts the call, and checks that both kinds of context are current.
Result begin_gl_call(const char* name) {
  const bool has_context = has_gl_context();
  return operate(name, [&] {
    demand(context() == 0, "OpenGL runs on another device");
    demand(has_context, "no OpenGL context is current");
  });
}

struct Semaphore {
  static constexpr const char* kind = "external semaphore";

  int device;
  SharedSemaphore* shared;
  Progress uses;
};

struct Memory {
  static constexpr const char* kind = "external memory";

  int device;
  int file;
  std::size_t size;
};

std::size_t size_of_file(int file) {
  struct stat status{};
  return fstat(file, &status) == 0 ? status.st_size : 0;
}

void* map_file(int file, std::size_t size) {
  void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (bytes == MAP_FAILED) throw Refusal{invalid_value};
  return bytes;
}

}  // namespace

struct CUgraphicsResource_st {
  /// A buffer, or one layer of a level.
  struct Part {
    CUarray_st array{.shape = {.Format = CU_AD_FORMAT_UNSIGNED_INT8}};
    std::vector<std::byte> at_map;
  };
  using Place = std::pair<int, int>;

  int level_parameter(int level, Enum parameter) const {
    int value = 0;
    gl("glGetTextureLevelParameteriv", name, level, parameter, &value);
    return value;
  }

  void download(Place place, Part& part) const {
    const auto [layer, level] = place;
    if (target == 0) {
      std::int64_t size = 0;
      gl("glGetNamedBufferParameteri64v", name, GL_BUFFER_SIZE, &size);
      part.at_map.resize(size);
      return gl("glGetNamedBufferSubData", name, 0L, size, part.at_map.data());
    }
    const int width = level_parameter(level, GL_TEXTURE_WIDTH);
    const int height = level_parameter(level, GL_TEXTURE_HEIGHT);
    const int depth = target == GL_TEXTURE_3D ? level_parameter(level, GL_TEXTURE_DEPTH) : 0;
    part.array = {{std::size_t(width), std::size_t(height), std::size_t(depth),
                   CU_AD_FORMAT_UNSIGNED_INT8, 4, is_surface ? CUDA_ARRAY3D_SURFACE_LDST : 0U},
                  4UL * width};
    part.at_map.resize(4UL * width * height * std::max(depth, 1));
    gl("glGetTextureSubImage", name, level, 0, 0, layer, width, height, std::max(depth, 1), GL_RGBA,
       GL_UNSIGNED_BYTE, int(part.at_map.size()), part.at_map.data());
  }

  void upload(Place place, const Part& part) const {
    const auto [layer, level] = place;
    const std::byte* bytes = bytes_at(part.array.memory);
    if (std::ranges::equal(part.at_map, std::span(bytes, part.at_map.size()))) return;
    const auto width = int(part.array.shape.Width);
    const auto height = int(part.array.shape.Height);
    if (target == 0) {
      // A buffer's flags may forbid a write from the host.
      unsigned scratch = 0;
      gl("glCreateBuffers", 1, &scratch);
      gl("glNamedBufferData", scratch, part.at_map.size(), bytes, GL_STREAM_DRAW);
      gl("glCopyNamedBufferSubData", scratch, name, 0L, 0L, part.at_map.size());
      gl("glDeleteBuffers", 1, &scratch);
    } else if (target == GL_TEXTURE_2D || target == GL_TEXTURE_RECTANGLE) {
      gl("glTextureSubImage2D", name, level, 0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, bytes);
    } else {
      gl("glTextureSubImage3D", name, level, 0, 0, layer, width, height,
         std::max(int(part.array.shape.Depth), 1), GL_RGBA, GL_UNSIGNED_BYTE, bytes);
    }
  }

  Result find(Part*& part, Place place) {
    if (!is_mapped) return reject("the resource is not mapped");
    if (const Result result = begin_gl_call("find_mapped")) return result;
    if (!parts.contains(place)) {
      Part made;
      download(place, made);
      if (made.at_map.empty()) return invalid_value;
      if (const Result result = allocate(&made.array.memory, made.at_map.size())) return result;
      std::ranges::copy(made.at_map, bytes_at(made.array.memory));
      parts.emplace(place, std::move(made));
    }
    part = &parts.at(place);
    return success;
  }

  unsigned name;
  /// Zero for a buffer.
  Enum target;
  bool is_surface = false;
  bool is_mapped = false;
  std::map<Place, Part> parts;
};

CUresult cuGLGetDevices_v2(unsigned* count, CUdevice* devices, unsigned, int) {
  if (!has_gl_context()) return CUDA_ERROR_INVALID_GRAPHICS_CONTEXT;
  *count = 1;
  *devices = 0;
  return CUDA_SUCCESS;
}

CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource* resource, unsigned name, unsigned) {
  const Result result = begin_gl_call("register_gl");
  if (result == success) *resource = new CUgraphicsResource_st{name, 0};
  return CUresult(result);
}

CUresult cuGraphicsGLRegisterImage(CUgraphicsResource* resource, unsigned name, unsigned target,
                                   unsigned flags) {
  constexpr std::array targets{GL_TEXTURE_2D, GL_TEXTURE_RECTANGLE, GL_TEXTURE_CUBE_MAP,
                               GL_TEXTURE_3D, GL_TEXTURE_2D_ARRAY,  GL_RENDERBUFFER};
  if (std::ranges::count(targets, target) == 0) return CUresult(reject("CUDA has no such target"));
  if (target == GL_RENDERBUFFER) return CUDA_ERROR_INVALID_VALUE;
  const CUgraphicsResource_st made{name, target, flags == CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST};
  if (made.level_parameter(0, GL_TEXTURE_INTERNAL_FORMAT) != GL_RGBA8)
    return CUDA_ERROR_INVALID_VALUE;
  const Result result = begin_gl_call("register_gl");
  if (result == success) *resource = new CUgraphicsResource_st(made);
  return CUresult(result);
}

CUresult cuGraphicsUnregisterResource(CUgraphicsResource resource) {
  if (resource->is_mapped) return CUresult(reject("the resource is still mapped"));
  delete resource;
  return CUresult(begin_gl_call("unregister_gl"));
}

CUresult cuGraphicsMapResources(unsigned count, CUgraphicsResource* resources, CUstream) {
  if (const Result result = begin_gl_call("map_gl")) return CUresult(result);
  for (CUgraphicsResource each : std::span(resources, count)) {
    if (std::exchange(each->is_mapped, true)) return CUresult(reject("it is mapped already"));
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphicsUnmapResources(unsigned count, CUgraphicsResource* resources, CUstream stream) {
  if (const Result result = begin_gl_call("unmap_gl")) return CUresult(result);
  if (const Result result = synchronize_stream(stream)) return CUresult(result);
  for (CUgraphicsResource each : std::span(resources, count)) {
    if (!std::exchange(each->is_mapped, false)) return CUresult(reject("it is not mapped"));
    for (const auto& [place, part] : std::exchange(each->parts, {})) {
      each->upload(place, part);
      standin::free(part.array.memory);
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphicsResourceGetMappedPointer_v2(CUdeviceptr* start, std::size_t* size,
                                               CUgraphicsResource resource) {
  if (resource->target != 0) return CUresult(reject("the resource is not a buffer"));
  CUgraphicsResource_st::Part* part = nullptr;
  if (const Result result = resource->find(part, {})) return CUresult(result);
  *start = part->array.memory;
  *size = part->at_map.size();
  return CUDA_SUCCESS;
}

CUresult cuGraphicsSubResourceGetMappedArray(CUarray* array, CUgraphicsResource resource,
                                             unsigned layer, unsigned level) {
  if (resource->target == 0) return CUresult(reject("the resource is not an image"));
  CUgraphicsResource_st::Part* part = nullptr;
  if (const Result result = resource->find(part, {layer, level})) return CUresult(result);
  *array = &part->array;
  return CUDA_SUCCESS;
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray array) {
  *shape = array->shape;
  return CUDA_SUCCESS;
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  const CUarray_st& array = *resource->res.array.hArray;
  if ((array.shape.Flags & CUDA_ARRAY3D_SURFACE_LDST) == 0) return CUDA_ERROR_INVALID_VALUE;
  void* made = nullptr;
  const Result result = create_surface(&made, array.memory, array.row_size, array.shape.Height);
  *surface = reinterpret_cast<CUsurfObject>(made);
  return CUresult(result);
}

CUresult cuSurfObjectDestroy(CUsurfObject surface) {
  return CUresult(destroy_surface(reinterpret_cast<void*>(surface)));
}

CUresult cuImportExternalMemory(CUexternalMemory* memory,
                                const CUDA_EXTERNAL_MEMORY_HANDLE_DESC* source) {
  return CUresult(operate("import_memory", [&] {
    demand(source->type == CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, "that type is not imitated");
    if (size_of_file(source->handle.fd) < source->size) throw Refusal{invalid_value};
    *memory = static_cast<CUexternalMemory>(
        the<Handles<Memory>>().add({context(), source->handle.fd, source->size}));
  }));
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr* address, CUexternalMemory memory,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* range) {
  return CUresult(operate("map_imported", [&] {
    const Memory& imported = the<Handles<Memory>>().own(memory);
    demand(range->offset == 0 && range->size == imported.size, "only a whole map is imitated");
    *address = adopt_mapping(map_file(imported.file, imported.size), imported.size);
  }));
}

/// It has one level, and its handle is that level's.
CUresult cuExternalMemoryGetMappedMipmappedArray(
    CUmipmappedArray* mipmap, CUexternalMemory memory,
    const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC* levels) {
  return CUresult(operate("map_imported", [&] {
    const Memory& imported = the<Handles<Memory>>().own(memory);
    demand(levels->offset == 0 && levels->numLevels == 1, "only one level is imitated");
    CUarray_st array = CUarray_st::of_shape(levels->arrayDesc);
    if (array.tiling().size() > imported.size) throw Refusal{invalid_value};
    array.is_tiled = true;
    array.memory = adopt_mapping(map_file(imported.file, imported.size), imported.size);
    *mipmap = reinterpret_cast<CUmipmappedArray>(new CUarray_st(array));
  }));
}

CUresult cuMipmappedArrayGetLevel(CUarray* array, CUmipmappedArray mipmap, unsigned level) {
  *array = reinterpret_cast<CUarray>(mipmap);
  return level == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray mipmap) {
  return cuArrayDestroy(reinterpret_cast<CUarray>(mipmap));
}

CUresult cuDestroyExternalMemory(CUexternalMemory memory) {
  return CUresult(operate_surely([&] {
    close(the<Handles<Memory>>().own(memory).file);
    the<Handles<Memory>>().remove(memory);
  }));
}

CUresult cuImportExternalSemaphore(CUexternalSemaphore* semaphore,
                                   const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC* source) {
  return CUresult(operate("import_semaphore", [&] {
    demand(source->type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD,
           "that type is not imitated");
    const int file = source->handle.fd;
    if (size_of_file(file) != sizeof(SharedSemaphore)) throw Refusal{invalid_value};
    *semaphore = static_cast<CUexternalSemaphore>(the<Handles<Semaphore>>().add(
        {context(), static_cast<SharedSemaphore*>(map_file(file, sizeof(SharedSemaphore)))}));
    close(file);
  }));
}

CUresult cuSignalExternalSemaphoresAsync(const CUexternalSemaphore* semaphores,
                                         const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS*,
                                         unsigned count, CUstream stream) {
  return CUresult(operate("signal_semaphore", [&] {
    for (CUexternalSemaphore handle : std::span(semaphores, count)) {
      Semaphore& semaphore = the<Handles<Semaphore>>().own(handle);
      SharedSemaphore* shared = semaphore.shared;
      demand(shared->submitted_signals++ == shared->submitted_waits, "the last signal has no wait");
      LateStream::from(stream).use(semaphore.uses);
      LateStream::from(stream).enqueue([shared] { ++shared->signals; });
    }
  }));
}

CUresult cuWaitExternalSemaphoresAsync(const CUexternalSemaphore* semaphores,
                                       const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS*, unsigned count,
                                       CUstream stream) {
  return CUresult(operate("wait_semaphore", [&] {
    for (CUexternalSemaphore handle : std::span(semaphores, count)) {
      Semaphore& semaphore = the<Handles<Semaphore>>().own(handle);
      SharedSemaphore* shared = semaphore.shared;
      const unsigned turn = ++shared->submitted_waits;
      demand(turn <= shared->submitted_signals, "the wait's signal has not been submitted");
      LateStream::from(stream).use(semaphore.uses);
      LateStream::from(stream).enqueue(
          [=] { clutch::nap_until([=] { return shared->signals >= turn; }); });
    }
  }));
}

CUresult cuDestroyExternalSemaphore(CUexternalSemaphore handle) {
  return CUresult(operate_surely([&] {
    const Semaphore& semaphore = the<Handles<Semaphore>>().own(handle);
    demand(semaphore.uses.known_finished(), "a stream may still be using the semaphore");
    munmap(semaphore.shared, sizeof(SharedSemaphore));
    the<Handles<Semaphore>>().remove(handle);
    tally("destroy_semaphore");
  }));
}

/// Vulkan knows only the first GPU. A semaphore's handle is its file.
void* vkGetInstanceProcAddr(void*, const char* name) {
  using vulkan::Handle;
  static int object = 0;
  static std::atomic<int> devices_going = 0;
  const auto function = [](auto lambda) { return reinterpret_cast<void*>(+lambda); };
  static const auto& functions = *new std::map<std::string_view, void*>{
      {"vkCreateInstance", function([](const void*, const void*, Handle* made) {
         // The driver takes itself apart at exit, when no thread may be inside it.
         std::atexit([] {
           std::this_thread::sleep_for(std::chrono::milliseconds(100));
           if (devices_going > 0) reject("a device of Vulkan's is being destroyed at exit");
         });
         *made = &object;
         return 0;
       })},
      {"vkEnumeratePhysicalDevices", function([](Handle, unsigned* count, Handle* devices) {
         *count = 1;
         if (devices) *devices = &object;
         return 0;
       })},
      {"vkGetPhysicalDeviceProperties2",
       function([](Handle, vulkan::PhysicalDeviceProperties2* properties) {
         auto* identity = static_cast<vulkan::PhysicalDeviceIDProperties*>(properties->next);
         cuDeviceGetUuid_v2(reinterpret_cast<CUuuid*>(&identity->device_uuid), 0);
       })},
      {"vkCreateDevice", function([](Handle, const void*, const void*, Handle* made) {
         *made = &object;
         return 0;
       })},
      {"vkDestroyDevice", function([](Handle, const void*) {
         ++devices_going;
         std::this_thread::sleep_for(std::chrono::milliseconds(200));
         --devices_going;
       })},
      {"vkCreateSemaphore", function([](Handle, const void*, const void*, std::intptr_t* made) {
         *made = memfd_create("semaphore", MFD_CLOEXEC);
         return ftruncate(int(*made), sizeof(SharedSemaphore));
       })},
      {"vkDestroySemaphore",
       function([](Handle, std::intptr_t file, const void*) { close(int(file)); })},
      {"vkGetSemaphoreFdKHR",
       function([](Handle, const vulkan::SemaphoreGetFdInfoKHR* request, int* file) {
         *file = dup(int(reinterpret_cast<std::intptr_t>(request->semaphore)));
         return 0;
       })}};
  return functions.contains(name) ? functions.at(name) : nullptr;
}
