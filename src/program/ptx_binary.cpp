// NVIDIA's OpenCL launches its kernels in three ways that CUDA does not, so their PTX is rewritten:
//
// - The registers %envreg0 to %envreg8 hold, for each axis, the first group's id, the global offset
//   and the number of groups, and %envreg9 holds the number of dimensions. Each function that reads
//   them gets registers of its own instead.
// - A `.ptr .shared` parameter is an address, where Clutch passes an offset into dynamic local
//   memory. Each load of one is followed by an addition.
// - A `.ptr .const` parameter leads to a constant bank, where Clutch passes a global address. In
//   such a program, all that is `.const` becomes `.global`.

#include "program/ptx_binary.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <map>

#include "base/align.h"
#include "base/error.h"
#include "program/ptx_declaration.h"

namespace clutch {
namespace {

using Tokens = std::span<PtxToken>;
using Cursor = Tokens::iterator;
using Kind = ArgumentInfo::Kind;

bool has(Tokens tokens, std::string_view text) {
  return std::find(tokens.begin(), tokens.end(), text) != tokens.end();
}

Cursor find_next(Cursor from, Cursor end, std::initializer_list<std::string_view> wanted) {
  const auto found = std::find_first_of(from, end, wanted.begin(), wanted.end());
  require(found != end, CL_INVALID_BINARY, "the PTX is cut short: a '{}' is missing",
          *wanted.begin());
  return found;
}

Cursor closing_brace(Cursor opening, Cursor end) {
  Cursor brace = opening;
  for (std::size_t depth = 1; depth > 0; depth = *brace == "{" ? depth + 1 : depth - 1) {
    brace = find_next(brace + 1, end, {"}", "{"});
  }
  return brace;
}

/// Returns the number after "sm_", or zero if the text does not start with that.
std::uint64_t processor_number(const std::string& text) {
  return text.starts_with("sm_") ? std::strtoull(text.c_str() + 3, nullptr, 10) : 0;
}

void refuse_unsupported(Tokens tokens) {
  constexpr std::array texture_types{".texref", ".samplerref", ".surfref"};
  constexpr std::array texture_instructions{"tex", "tld4", "txq", "suld", "sust", "sured", "suq"};
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    const bool has_suffix =
        token + 1 != tokens.end() && token[1].space.empty() && token[1].text.starts_with('.');
    require(std::ranges::count(texture_types, token->text) == 0 &&
                (!has_suffix || std::ranges::count(texture_instructions, token->text) == 0),
            CL_INVALID_BINARY, "the PTX uses images or samplers ('{}'); build it from its source",
            token->text);
    require(*token != "vprintf", CL_INVALID_BINARY,
            "the PTX calls printf; build it from its source");
    require(token->text.find('\0') == std::string::npos, CL_INVALID_BINARY,
            "the PTX has a zero byte before its end");
  }
}

/// Reads one module's tokens, and edits them as it goes.
class Adoption {
 public:
  Adoption(std::string_view text, const Target& target)
      : storage_(split_ptx(text)),
        tokens_(storage_),
        executable_{.target = target, .variant = Variant::general} {}

  Executable run() && {
    refuse_unsupported(tokens_);
    const auto header_end = read_header();
    for (Cursor token = header_end; token != tokens_.end(); ++token) token = read_item(token);
    require(!executable_.kernels.empty(), CL_INVALID_BINARY, "the PTX has no kernel");

    for (KernelInfo& kernel : executable_.kernels) {
      kernel.max_global_offset = helper_reads_offset_ ? 0 : INT32_MAX;
    }
    if (takes_local_pointers_) {
      header_end[-1].text +=
          format(" .extern .shared .align {} .b8 clutch$local[];", local_alignment);
    }
    for (PtxToken& token : tokens_) {
      if (takes_constant_pointers_ && token == ".const") token.text = ".global";
    }
    executable_.code = join_ptx(storage_);
    return std::move(executable_);
  }

 private:
  /// Returns the token after the header.
  Cursor read_header() {
    const auto target = std::find(tokens_.begin(), tokens_.end(), ".target");
    const auto address_size = std::find(target, tokens_.end(), ".address_size");
    require(tokens_.end() - address_size > 1 && address_size[1] == "64", CL_INVALID_BINARY,
            "the PTX must have a .target and then .address_size 64");
    const std::string& processor = executable_.target.processor;
    for (auto word = target + 1; word != address_size; ++word) {
      require(processor_number(word->text) <= processor_number(processor), CL_INVALID_BINARY,
              "the PTX is for {}, and the device is {}", word->text, processor);
      // CUDA has only the unified mode. The change is harmless, because the code has no textures.
      if (*word == "texmode_independent") word->text = "texmode_unified";
    }
    return address_size + 2;
  }

  /// Reads the function or variable that starts at a token, if one does. Returns its last token.
  Cursor read_item(Cursor first) {
    if (*first == "{") return closing_brace(first, tokens_.end());
    if (*first == ".entry" || *first == ".func") return read_function(first);
    if (*first != ".global" && *first != ".shared") return first;

    const auto last = find_next(first, tokens_.end(), {";"});
    for (const PtxDeclaration& variable : read_ptx_declaration({first + 1, last})) {
      if (*first == ".global") {
        executable_.global_variable_size += variable.size;
        continue;
      }
      require(first[-1] != ".extern", CL_INVALID_BINARY,
              "the PTX has the dynamic shared array '{}', whose size OpenCL cannot give",
              variable.name);
      local_variables_[variable.name] = variable.size;
    }
    return last;
  }

  Cursor read_function(Cursor first) {
    Cursor opening = find_next(first, tokens_.end(), {"{", ";"});
    // A pragma before the body has a semicolon of its own.
    while (*opening == ";" && opening - first > 2 && opening[-2] == ".pragma") {
      opening = find_next(opening + 1, tokens_.end(), {"{", ";"});
    }
    const bool is_kernel = *first == ".entry";
    const Tokens head(first + 1, opening);
    if (*opening == ";") {
      // A declaration must be rewritten too, so that its parameters match the definition's.
      if (is_kernel) read_head(head);
      return opening;
    }
    const auto closing = closing_brace(opening, tokens_.end());
    const Tokens body(opening + 1, closing);
    std::string prologue = replace_environment(body, is_kernel);
    if (is_kernel) {
      KernelInfo& kernel = executable_.kernels.emplace_back(read_head(head));
      kernel.static_local_size = static_local_size(body);
      prologue += rebase_local_pointers(kernel, body);
    }
    opening->text += prologue;
    return closing;
  }

  /// Reads a kernel's name, parameters and directives, and adds HiddenArguments to the parameters.
  KernelInfo read_head(Tokens head) {
    require(!head.empty(), CL_INVALID_BINARY, "a kernel in the PTX has no name");
    KernelInfo kernel{.name = head[0].text, .symbol = head[0].text, .needs_one_launch = true};
    const std::string hidden = format(".param .align {} .b8 clutch$launch[{}]",
                                      alignof(HiddenArguments), sizeof(HiddenArguments));
    if (head.size() == 1 || head[1] != "(") {
      head[0].text += "(" + hidden + ")";
    } else {
      const auto closing = find_next(head.begin(), head.end(), {")"});
      for (auto token = head.begin() + 2; token < closing; ++token) {
        const auto end = std::find(token, closing, ",");
        require(*token == ".param", CL_INVALID_BINARY,
                "kernel '{}' has a parameter that starts with '{}'", kernel.name, token->text);
        add_argument(kernel, read_ptx_declaration({token + 1, end}).front());
        token = end;
      }
      closing->text = (kernel.arguments.empty() ? "" : ", ") + hidden + ")";
    }
    kernel.arguments_size = align_up(kernel.arguments_size, alignof(HiddenArguments));
    read_required_size(kernel, head);
    return kernel;
  }

  void add_argument(KernelInfo& kernel, const PtxDeclaration& parameter) {
    const Tokens attributes = parameter.pointer_attributes;
    Kind kind = attributes.empty() ? Kind::value : Kind::global_pointer;
    if (has(attributes, ".const")) kind = Kind::constant_pointer;
    if (has(attributes, ".shared")) kind = Kind::local_pointer;
    const bool is_offset = kind == Kind::local_pointer && parameter.size == sizeof(std::uint32_t);
    require(kind == Kind::value || ((parameter.is_word || is_offset) && !has(attributes, ".local")),
            CL_INVALID_BINARY, "parameter '{}' is a kind of pointer that OpenCL cannot pass",
            parameter.name);
    takes_constant_pointers_ |= kind == Kind::constant_pointer;
    takes_local_pointers_ |= kind == Kind::local_pointer;
    for (PtxToken& attribute : attributes) attribute.text.clear();

    const std::uint64_t offset = align_up(kernel.arguments_size, parameter.alignment);
    require(offset + parameter.size + sizeof(HiddenArguments) <= max_large_parameter_block,
            CL_INVALID_BINARY, "the parameters of kernel '{}' take more than {} bytes", kernel.name,
            max_large_parameter_block - sizeof(HiddenArguments));
    kernel.arguments_size = offset + parameter.size;
    kernel.arguments.push_back({.kind = kind,
                                .offset = static_cast<std::uint32_t>(offset),
                                .size = static_cast<std::uint32_t>(parameter.size),
                                .written = kind != Kind::constant_pointer,
                                .may_be_pointer = kind == Kind::value && parameter.is_word,
                                .name = parameter.name});
  }

  static void read_required_size(KernelInfo& kernel, Tokens head) {
    auto token = std::find(head.begin(), head.end(), ".reqntid");
    if (token == head.end()) return;
    kernel.required_local_size = {1, 1, 1};
    for (std::uint32_t& size : kernel.required_local_size) {
      if (++token == head.end()) break;
      size = read_ptx_number(*token);
      if (++token == head.end() || *token != ",") break;
    }
  }

  /// Adds up the sizes of the kernel's own `.shared` variables, and of the module's that it names.
  std::uint32_t static_local_size(Tokens body) const {
    std::map<std::string, std::uint64_t> unseen = local_variables_;
    std::uint64_t size = 0;
    for (auto token = body.begin(); token != body.end(); ++token) {
      if (const auto variable = unseen.extract(token->text)) size += variable.mapped();
      // Skip a `.shared` that is part of an instruction, where it directly follows another word.
      if (*token != ".shared" || (token->space.empty() && token[-1] != ";" && token[-1] != "{")) {
        continue;
      }
      const auto last = find_next(token, body.end(), {";"});
      for (const PtxDeclaration& own : read_ptx_declaration({token + 1, last})) size += own.size;
      token = last;
    }
    return std::min<std::uint64_t>(size, INT32_MAX);
  }

  /// Replaces each %envreg in the body with a register of Clutch's own, and returns the statements
  /// that set those registers.
  std::string replace_environment(Tokens body, bool is_kernel) {
    constexpr std::string_view prefix = "%envreg";
    std::map<std::string, std::string> settings;
    for (PtxToken& token : body) {
      if (!token.text.starts_with(prefix)) continue;
      const std::string digits = token.text.substr(prefix.size());
      const char last_digit = is_kernel ? '9' : '8';
      require(digits.size() == 1 && digits[0] >= '0' && digits[0] <= last_digit, CL_INVALID_BINARY,
              "the PTX reads {}, which only NVIDIA's OpenCL sets; build it from its source",
              token.text);
      const unsigned number = digits[0] - '0';
      const std::size_t axis = number % 3;
      const bool is_offset = number / 3 == 1;
      token.text = "%clutch$" + digits;
      std::string& setting = settings[token.text];
      if (number == 9) {
        setting = format("ld.param.u32 {}, [clutch$launch+{}];", token.text,
                         offsetof(HiddenArguments, work_dim));
      } else if (number >= 6) {
        setting = format("mov.u32 {}, %nctaid.{};", token.text, "xyz"[axis]);
      } else if (is_offset && is_kernel) {
        setting = format("ld.param.u32 {}, [clutch$launch+{}];", token.text,
                         offsetof(HiddenArguments, global_offset) + axis * sizeof(std::uint64_t));
      } else {
        // The first group's id is always zero. So is the offset in a function that is not a kernel,
        // because such a function cannot read the kernel's parameters.
        helper_reads_offset_ |= is_offset;
        setting = format("mov.u32 {}, 0;", token.text);
      }
    }
    std::string prologue;
    for (const auto& [name, setting] : settings) {
      prologue += format(" .reg .b32 {}; {}", name, setting);
    }
    return prologue;
  }

  /// Adds the base of dynamic local memory to each local pointer that the body loads. Returns the
  /// statements that must run before those additions.
  static std::string rebase_local_pointers(const KernelInfo& kernel, Tokens body) {
    bool has_any = false;
    for (const ArgumentInfo& argument : kernel.arguments) {
      if (argument.kind != Kind::local_pointer) continue;
      has_any = true;
      for (auto token = body.begin(); token != body.end(); ++token) {
        if (*token == argument.name) rebase_load(token, body);
      }
    }
    return has_any ? " .reg .b32 %clutch$local32; mov.u32 %clutch$local32, clutch$local;"
                     " .reg .b64 %clutch$local64; mov.u64 %clutch$local64, clutch$local;"
                   : "";
  }

  /// Rebases one load. `name` must be in a statement such as `ld.param.u64 %rd1, [name];`.
  static void rebase_load(Cursor name, Tokens body) {
    const auto last = find_next(name, body.end(), {";"});
    const auto load = name - std::min<std::ptrdiff_t>(6, name - body.begin());
    const bool is_whole = last - name == 2 || (last - name == 4 && name[2] == "0");
    const bool is_load = name - load == 6 && load[0] == "ld" && load[1] == ".param" && is_whole &&
                         load[-2] != "@" && load[-2] != "!";
    require(is_load && (load[2].text.ends_with("32") || load[2].text.ends_with("64")),
            CL_INVALID_BINARY, "the PTX does more with the local pointer '{}' than load it",
            name->text);
    last->text += format(" add.u{0} {1}, {1}, %clutch$local{0};",
                         load[2].text.ends_with("32") ? 32 : 64, load[3].text);
  }

  std::vector<PtxToken> storage_;
  Tokens tokens_;
  Executable executable_;
  /// The sizes of the module's `.shared` variables.
  std::map<std::string, std::uint64_t> local_variables_;
  bool takes_local_pointers_ = false;
  bool takes_constant_pointers_ = false;
  bool helper_reads_offset_ = false;
};

}  // namespace

bool is_ptx(std::string_view bytes) {
  const std::vector<PtxToken> first = split_ptx(bytes, 1);
  return !first.empty() && first[0] == ".version";
}

ProgramBinary adopt_ptx(std::string_view text, const Target& target) {
  require(target.family == TargetFamily::nvptx, CL_INVALID_BINARY,
          "the binary is PTX, which only NVIDIA's GPUs run");
  return {.target = target, .native = Adoption(text, target).run()};
}

}  // namespace clutch
