// The translator's mangled names differ from Clang's in their address spaces, and in what SPIR-V
// does not record, such as `const` and some signs. So overloads are compared once demangled.

#include "compiler/spirv/builtin_names.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

#include "compiler/library/link_builtins.h"

using namespace llvm;

namespace clutch {
namespace {

using Parameters = SmallVector<std::string>;

std::string replaced(std::string text, std::string_view part, std::string_view by = "") {
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at)) {
    text.replace(at, part.size(), by);
    at += by.size();
  }
  return text;
}

/// Clang numbers the back-references after an _Atomic otherwise than the demangler does. The only
/// builtins with such a reference are those that take two orders.
std::string declaration_of(std::string_view symbol) {
  constexpr std::string_view order = "12memory_order";
  std::string spelled(symbol);
  if (const std::size_t first = spelled.find(order); first != std::string::npos) {
    const std::size_t second = first + order.size();
    if (spelled[second] == 'S')
      spelled.replace(second, spelled.find('_', second) + 1 - second, order);
  }
  return demangle(spelled);
}

/// Without the qualifiers that change nothing in a call.
Parameters parameters_of(std::string declaration) {
  for (const char* qualifier : {" const", " volatile", " restrict", " _Atomic"}) {
    declaration = replaced(std::move(declaration), qualifier);
  }
  Parameters parameters;
  for (const StringRef type : split(StringRef(declaration).split('(').second.drop_back(), ", ")) {
    parameters.push_back(type.str());
  }
  return parameters;
}

/// SPIR numbers the generic space 4 and the constant one 2.
std::string with_our_spaces(const std::string& declaration) {
  return replaced(replaced(declaration, " AS4"), " AS2", " AS4");
}

std::string without_sign(std::string type) {
  for (const char* sign : {"unsigned ", "signed "}) type = replaced(std::move(type), sign);
  return type == "memory_order" || type == "memory_scope" ? "int" : type;
}

/// How many parameters are the same, or -1 if any differs in more than its sign.
int likeness(const Parameters& one, const Parameters& other) {
  if (one.size() != other.size()) return -1;
  int same = 0;
  for (const auto& [first, second] : zip_equal(one, other)) {
    if (first == second) {
      ++same;
    } else if (without_sign(first) != without_sign(second)) {
      return -1;
    }
  }
  return same;
}

}  // namespace

std::string our_builtin_name(std::string_view symbol, std::span<const std::string_view> archives) {
  StringRef rest = symbol;
  std::size_t length = 0;
  if (!rest.consume_front("_Z") || rest.consumeInteger(10, length) || length >= rest.size()) {
    return std::string(symbol);
  }
  const std::string declaration = declaration_of(symbol);
  if (!declaration.ends_with(')')) return std::string(symbol);

  const Parameters wanted = parameters_of(with_our_spaces(declaration));
  std::string_view best = symbol;
  int most = -1;
  for (const std::string_view overload :
       builtins_starting(symbol.substr(0, symbol.size() - rest.size() + length), archives)) {
    // A name with a dot is private to its file.
    if (overload.find('.') != std::string_view::npos) continue;
    if (const int same = likeness(wanted, parameters_of(declaration_of(overload))); same > most) {
      most = same;
      best = overload;
    }
  }
  return std::string(best);
}

}  // namespace clutch
