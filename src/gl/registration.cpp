#include "gl/registration.h"

#include <utility>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "mem/image.h"

namespace clutch::gl {
namespace {

/// CUDA takes no 1D texture, and does not say in which order it would give BGRA's bytes.
bool suits_interop(const Source& source, const Contents& contents) {
  if (contents.buffer != 0) return true;
  return source.target.name != GL_TEXTURE_1D && source.target.name != GL_TEXTURE_1D_ARRAY &&
         contents.format->layout != GL_BGRA;
}

GlCopy describe(const Source& source, const Contents& contents, const Buffer& memory) {
  if (contents.buffer != 0) {
    return {.name = contents.buffer,
            .offset = static_cast<std::uint64_t>(contents.offset),
            .texels = {.width = contents.bytes()}};
  }
  const Target& target = source.target;
  const bool is_face = target.binding == GL_TEXTURE_CUBE_MAP;
  return {.target = target.binding,
          .name = source.name,
          .level = static_cast<std::uint32_t>(source.level),
          .first_layer = is_face ? target.name - GL_TEXTURE_CUBE_MAP_POSITIVE_X : 0,
          .is_volume = target.name == GL_TEXTURE_3D,
          .is_flat = target.memory_type == CL_MEM_OBJECT_IMAGE2D && !is_face,
          .texels = as_image(memory)->shape().texels()};
}

}  // namespace

std::unique_ptr<Registration> Registration::attempt(ShareGroup& group, const Source& source,
                                                    const Contents& contents,
                                                    const Buffer& memory) try {
  if (!group.device() || !suits_interop(source, contents)) return nullptr;
  auto made = std::make_unique<Registration>(group, memory);
  made->object_ = describe(source, contents, memory);
  made->bytes_ = contents.bytes();
  group.own_context().run([&](const Api& gl) {
    made->resource_ = made->device().driver().gl_interop()->register_object(made->object_);
    // The driver may have given the texture's first upload to this context, and a map in another
    // context would not wait for that upload.
    gl.Finish();
  });
  return made;
} catch (const Error& error) {
  log(LogLevel::info, "OpenGL's object {} will be copied through the host: {}", source.name,
      error.what());
  return nullptr;
}

Registration::Registration(ShareGroup& group, const Buffer& memory)
    : context_(group.keep_own_context()),
      lease_(memory.context().lease_of(*group.device())),
      memory_(memory) {}

Registration::~Registration() {
  if (!resource_) return;
  give_back();
  const MustNotFail must_not_fail;
  device().idle_work().free(
      [resource = resource_.release(), context = context_, lease = lease_](bool /*is_idle*/) {
        // If the display has been closed or the process is exiting, OpenGL has destroyed
        // the object already.
        if (!is_cut_off() && context->is_open()) {
          context->run([&](const Api& /*gl*/) { delete resource; });
        }
      });
}

bool Registration::exists(const Functions& gl) const {
  if (object_.target == 0) return gl.IsBuffer(object_.name);
  return (object_.target == GL_RENDERBUFFER ? gl.IsRenderbuffer : gl.IsTexture)(object_.name);
}

void Registration::set_mapped(StreamHandle stream, List list, bool is_mapped) {
  std::vector<GlResource*> changing;
  for (const Registration* each : list) {
    if (each->is_mapped_ != is_mapped) changing.push_back(each->resource_.get());
  }
  if (changing.empty()) return;
  GlInterop& interop = *list.front()->device().driver().gl_interop();
  is_mapped ? interop.map(stream, changing) : interop.unmap(stream, changing);
  for (Registration* each : list) each->is_mapped_ = is_mapped;
}

// The enqueue call has allocated the device's copy.

void Registration::copy_in(StreamHandle stream) const {
  resource_->read(stream, memory_.address_on(device()));
  device().account(MemoryKind::device).bytes_in += bytes_;
}

void Registration::copy_out(StreamHandle stream) const {
  resource_->write(stream, memory_.address_on(device()));
  device().account(MemoryKind::device).bytes_out += bytes_;
}

void Registration::give_back() noexcept try {
  if (!is_mapped_ || is_cut_off() || !context_->is_open() || lease_.was_reset()) return;
  const MustNotFail must_not_fail;
  const Stream stream = device().streams().take();
  Registration* const self = this;
  context_->run([&](const Api& gl) {
    unmap(stream.get(), {&self, 1});
    gl.Finish();
  });
  device().fences().record(stream.get())->wait();
} catch (...) {
  report_exception("unmapping an object of OpenGL's");
}

void Registration::unregister() noexcept try {
  if (is_cut_off() || !context_->is_open()) return;
  const MustNotFail must_not_fail;
  resource_->wait_for_copies();
  context_->run([&](const Api& gl) {
    resource_->unregister();
    gl.Finish();
  });
} catch (...) {
  report_exception("unregistering an object of OpenGL's");
}

}  // namespace clutch::gl
