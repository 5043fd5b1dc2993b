#include "compiler/targets/shared_object.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <lld/Common/Driver.h>
#include <llvm/Object/ObjectFile.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <future>

#include "base/descriptor.h"
#include "compiler/build_error.h"

LLD_HAS_DRIVER(elf)

namespace clutch {
namespace {

/// lld knows files only by their names.
std::string path_of(const Descriptor& file) { return format("/proc/self/fd/{}", file.number()); }

/// lld cannot rename its output onto a file in memory, so it writes to a pipe.
std::string run_lld(std::vector<const char*> arguments) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("opening a pipe for the linker");
  const Descriptor reader(ends[0]);
  // The writer is declared after the future, whose destructor waits until the writer has closed.
  std::future<std::string> output;
  Descriptor writer(ends[1]);
  output = std::async(std::launch::async, [&] { return reader.read_to_end(); });

  const std::string path = path_of(writer);
  arguments.insert(arguments.end(), {"-o", path.c_str()});
  std::string problems;
  llvm::raw_string_ostream log(problems);
  if (lld::lldMain(arguments, log, log, {{lld::Gnu, &lld::elf::link}}).retCode != 0) {
    reject("linking failed: {}", problems);
  }
  writer.close();
  return output.get();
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
  // A file in memory needs no writable folder, and cannot be left behind.
  const Descriptor input(memfd_create("clutch", MFD_CLOEXEC));
  if (!input) fail_with_errno("opening a file for the linker");
  input.write(object);
  const std::string path = path_of(input);
  std::vector<const char*> arguments = {"ld.lld",      "-shared",    "--no-undefined",
                                        "--threads=1", "-Bsymbolic", "--as-needed",
                                        path.c_str()};
  if (has_undefined_symbols(object)) {
    for (const char* soname : libraries) {
      if (const char* library = library_path(soname)) arguments.push_back(library);
    }
  }
  return run_lld(std::move(arguments));
}

}  // namespace clutch
