#include "compiler/targets/shared_object.h"

#include <dlfcn.h>
#include <link.h>
#include <lld/Common/Driver.h>
#include <llvm/Object/ObjectFile.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compiler/build_error.h"

LLD_HAS_DRIVER(elf)

namespace clutch {
namespace {

/// lld reads only files. One in memory needs no writable folder, and cannot be left behind.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("clutch", MFD_CLOEXEC)) {
    if (descriptor_ < 0) reject("cannot make a file in memory: {}", std::strerror(errno));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string path() const { return format("/proc/self/fd/{}", descriptor_); }

 private:
  int descriptor_;
};

/// lld writes either to a file that it renames into place or to standard output, so that is caught.
std::string run_lld(llvm::ArrayRef<const char*> arguments) {
  const MemoryFile output;
  const int standard_output = dup(STDOUT_FILENO);
  dup2(output.descriptor(), STDOUT_FILENO);
  std::string problems;
  llvm::raw_string_ostream log(problems);
  const int status = lld::lldMain(arguments, log, log, {{lld::Gnu, &lld::elf::link}}).retCode;
  dup2(standard_output, STDOUT_FILENO);
  close(standard_output);

  const auto linked = llvm::MemoryBuffer::getFile(output.path());
  if (status != 0 || !linked) reject("linking failed: {}", problems);
  return (*linked)->getBuffer().str();
}

bool has_undefined_symbols(const std::string& object) {
  const auto file = llvm::cantFail(llvm::object::ObjectFile::createObjectFile({object, ""}));
  return llvm::any_of(file->symbols(), [](const llvm::object::SymbolRef& symbol) {
    return (llvm::cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) != 0;
  });
}

/// Where the dynamic loader finds a library, or null. It stays loaded, as the name is the loader's.
const char* library_path(const char* soname) {
  void* library = dlopen(soname, RTLD_LAZY);
  link_map* loaded = nullptr;
  return library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name
                                                                              : nullptr;
}

}  // namespace

std::string link_shared_object(const std::string& object,
                               const std::vector<const char*>& libraries) {
  const MemoryFile input;
  llvm::raw_fd_ostream(input.descriptor(), /*shouldClose=*/false) << object;
  const std::string path = input.path();
  std::vector<const char*> arguments = {"ld.lld",      "-shared",    "--no-undefined",
                                        "--threads=1", "-Bsymbolic", "--as-needed",
                                        "-o",          "-",          path.c_str()};
  if (has_undefined_symbols(object)) {
    for (const char* soname : libraries) {
      if (const char* library = library_path(soname)) arguments.push_back(library);
    }
  }
  return run_lld(arguments);
}

}  // namespace clutch
