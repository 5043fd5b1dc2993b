#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "gl/values.h"

namespace clutch::gl {

using Name = std::uint32_t;
using Sync = void*;
using FindFunction = void* (*)(const char* name);

/// The functions of OpenGL that Clutch calls, which act on the calling thread's current context.
/// They are declared here so that the build needs no headers of OpenGL's.
struct Functions {
  /// eglGetProcAddress or glXGetProcAddressARB.
  FindFunction find = nullptr;

#define CLUTCH_GL(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = reinterpret_cast<decltype(name)>(find("gl" #name))

  CLUTCH_GL(Finish, void());
  CLUTCH_GL(Flush, void());
  CLUTCH_GL(GetError, Enum());
  CLUTCH_GL(GetIntegerv, void(Enum, int*));
  CLUTCH_GL(GetStringi, const char*(Enum, unsigned));
  CLUTCH_GL(PixelStorei, void(Enum, int));

  CLUTCH_GL(BindBuffer, void(Enum, Name));
  CLUTCH_GL(BufferData, void(Enum, std::ptrdiff_t, const void*, Enum));
  CLUTCH_GL(CopyBufferSubData, void(Enum, Enum, std::ptrdiff_t, std::ptrdiff_t, std::ptrdiff_t));
  CLUTCH_GL(DeleteBuffers, void(int, const Name*));
  CLUTCH_GL(GenBuffers, void(int, Name*));
  CLUTCH_GL(GetBufferParameteri64v, void(Enum, Enum, std::int64_t*));
  CLUTCH_GL(IsBuffer, std::uint8_t(Name));
  CLUTCH_GL(MapBufferRange, void*(Enum, std::ptrdiff_t, std::ptrdiff_t, Enum));
  CLUTCH_GL(UnmapBuffer, std::uint8_t(Enum));

  CLUTCH_GL(BindTexture, void(Enum, Name));
  CLUTCH_GL(CopyImageSubData,
            void(Name, Enum, int, int, int, int, Name, Enum, int, int, int, int, int, int, int));
  CLUTCH_GL(DeleteTextures, void(int, const Name*));
  CLUTCH_GL(GenTextures, void(int, Name*));
  CLUTCH_GL(GetTexLevelParameteriv, void(Enum, int, Enum, int*));
  CLUTCH_GL(GetTexParameteriv, void(Enum, Enum, int*));
  CLUTCH_GL(IsTexture, std::uint8_t(Name));
  CLUTCH_GL(TexImage2D, void(Enum, int, Enum, int, int, int, Enum, Enum, const void*));
  CLUTCH_GL(TexParameteri, void(Enum, Enum, int));
  CLUTCH_GL(TexStorage2D, void(Enum, int, Enum, int, int));
  CLUTCH_GL(TexSubImage2D, void(Enum, int, int, int, int, int, Enum, Enum, const void*));
  CLUTCH_GL(TexSubImage3D, void(Enum, int, int, int, int, int, int, int, Enum, Enum, const void*));

  CLUTCH_GL(BindFramebuffer, void(Enum, Name));
  CLUTCH_GL(BindRenderbuffer, void(Enum, Name));
  CLUTCH_GL(BlitFramebuffer, void(int, int, int, int, int, int, int, int, Enum, Enum));
  CLUTCH_GL(CheckFramebufferStatus, Enum(Enum));
  CLUTCH_GL(DeleteFramebuffers, void(int, const Name*));
  CLUTCH_GL(FramebufferRenderbuffer, void(Enum, Enum, Enum, Name));
  CLUTCH_GL(FramebufferTexture2D, void(Enum, Enum, Enum, Name, int));
  CLUTCH_GL(FramebufferTextureLayer, void(Enum, Enum, Name, int, int));
  CLUTCH_GL(GenFramebuffers, void(int, Name*));
  CLUTCH_GL(GetRenderbufferParameteriv, void(Enum, Enum, int*));
  CLUTCH_GL(IsRenderbuffer, std::uint8_t(Name));
  CLUTCH_GL(ReadPixels, void(int, int, int, int, Enum, Enum, void*));

  CLUTCH_GL(ClientWaitSync, Enum(Sync, Enum, std::uint64_t));
  CLUTCH_GL(DeleteSync, void(Sync));
  CLUTCH_GL(FenceSync, Sync(Enum, Enum));
  CLUTCH_GL(IsSync, std::uint8_t(Sync));
  CLUTCH_GL(WaitSync, void(Sync, Enum, std::uint64_t));

  // OpenGL ES lacks these.
  CLUTCH_GL(ClampColor, void(Enum, Enum));
  CLUTCH_GL(GetTexImage, void(Enum, int, Enum, Enum, void*));
  CLUTCH_GL(TexSubImage1D, void(Enum, int, int, int, Enum, Enum, const void*));

#undef CLUTCH_GL
};

/// The functions and capabilities of Clutch's own context, for the work that runs on
/// that context's thread.
struct Api : Functions {
  /// Throws if a call has failed since the last check.
  void check(const char* activity) const;
  /// Returns the first error since the last check, and forgets all of them.
  Enum take_error() const;

  bool is_es = false;
  /// The version as 10 * major + minor, such as 32 for OpenGL 3.2.
  int version = 0;
  /// Whether the context has CopyImageSubData.
  bool copies_images = false;
};

/// Binds an object for a scope. No object stays bound in Clutch's context, because a binding would
/// keep the object alive after the application has deleted it, and would hide other contexts'
/// changes to it.
class Bound {
 public:
  using Bind = void (*)(Enum, Name);

  Bound(Bind bind, Enum target, Name name) : bind_(bind), target_(target) { bind(target, name); }
  ~Bound() { bind_(target_, 0); }
  Bound(const Bound&) = delete;
  Bound& operator=(const Bound&) = delete;

 private:
  Bind bind_;
  Enum target_;
};

/// A new object that is bound for a scope, and then deleted.
class Scratch {
 public:
  static Scratch buffer(const Functions& gl, Enum target) {
    return {gl.GenBuffers, gl.BindBuffer, gl.DeleteBuffers, target};
  }
  static Scratch texture(const Functions& gl, Enum target) {
    return {gl.GenTextures, gl.BindTexture, gl.DeleteTextures, target};
  }
  static Scratch framebuffer(const Functions& gl, Enum target) {
    return {gl.GenFramebuffers, gl.BindFramebuffer, gl.DeleteFramebuffers, target};
  }
  ~Scratch() { delete_(1, &name_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  Name name() const { return name_; }

 private:
  using Delete = void (*)(int, const Name*);

  Scratch(void (*generate)(int, Name*), Bound::Bind bind, Delete destroy, Enum target)
      : delete_(destroy) {
    generate(1, &name_);
    bind(target, name_);
  }

  Delete delete_;
  Name name_ = 0;
};

}  // namespace clutch::gl
