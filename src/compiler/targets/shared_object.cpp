#include "compiler/targets/shared_object.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <lld/Common/Driver.h>
#include <llvm/Object/ObjectFile.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compiler/build_error.h"

LLD_HAS_DRIVER(elf)

namespace clutch {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {
    if (number < 0) reject("cannot open a file for the linker: {}", std::strerror(errno));
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }
  std::string path() const { return format("/proc/self/fd/{}", number_); }

 private:
  int number_;
};

/// lld knows only files. One in memory needs no writable folder, and cannot be left behind.
Descriptor memory_file() { return Descriptor(memfd_create("clutch", MFD_CLOEXEC)); }

/// lld cannot rename its output onto a file in memory, so it writes to "-", and standard output is
/// caught. It would first delete a file of that name, so it runs in a folder that can hold none.
std::string run_lld(llvm::ArrayRef<const char*> arguments) {
  const Descriptor output = memory_file();
  const Descriptor standard_output(dup(STDOUT_FILENO));
  const Descriptor folder(open("/proc/self/cwd", O_PATH));
  std::string problems;
  llvm::raw_string_ostream log(problems);
  const bool linked = chdir("/proc/self") == 0 && dup2(output.number(), STDOUT_FILENO) >= 0 &&
                      lld::lldMain(arguments, log, log, {{lld::Gnu, &lld::elf::link}}).retCode == 0;
  const bool restored =
      dup2(standard_output.number(), STDOUT_FILENO) >= 0 && fchdir(folder.number()) == 0;

  const auto bytes = llvm::MemoryBuffer::getFile(output.path());
  if (!linked || !restored || !bytes) reject("linking failed: {}", problems);
  return (*bytes)->getBuffer().str();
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
  const Descriptor input = memory_file();
  llvm::raw_fd_ostream(input.number(), /*shouldClose=*/false) << object;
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
