#include "program/printf_format.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "base/align.h"
#include "base/floating_point.h"

namespace clutch {
namespace {

using Bytes = std::span<const std::byte>;
using Kind = PrintfArgument::Kind;

constexpr std::size_t word_size = 8;
/// The most digits in a width or a precision, which bounds the text that one record can make.
constexpr std::size_t max_digits = 4;

/// `%[flags][width][.precision][vector][length]letter`
struct Conversion {
  /// The percent sign, flags, width and precision, which mean what they do in C.
  std::string prefix;
  bool is_vector = false;
  /// The number of bits that the length modifier names, or 0 if there is no modifier.
  unsigned bits = 0;
  char letter = 0;
};

/// An argument in a record.
struct Value {
  PrintfArgument type;
  Bytes bytes;
  /// The characters of a string, unless the record is damaged.
  std::optional<std::string_view> text;
};

/// Removes and returns the leading run of characters from `set`.
std::string_view take_any(std::string_view& text, std::string_view set) {
  const std::string_view run = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(run.size());
  return run;
}

bool take(std::string_view& text, char letter) {
  const bool found = text.starts_with(letter);
  if (found) text.remove_prefix(1);
  return found;
}

std::optional<unsigned> bits_of_length(std::string_view length) {
  if (length.empty()) return 0;
  if (length == "hh") return 8;
  if (length == "h") return 16;
  if (length == "hl") return 32;
  // OpenCL C has no `ll`, but kernels written by C programmers do.
  if (length == "l" || length == "ll" || length == "z" || length == "t") return 64;
  return std::nullopt;
}

template <class T>
T load(Bytes bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

std::optional<std::uint64_t> load_integer(Bytes element) {
  switch (element.size()) {
    case 1:
      return load<std::uint8_t>(element);
    case 2:
      return load<std::uint16_t>(element);
    case 4:
      return load<std::uint32_t>(element);
    case 8:
      return load<std::uint64_t>(element);
    default:
      return std::nullopt;
  }
}

std::optional<double> load_floating(Bytes element) {
  switch (element.size()) {
    case 2:
      return cl_half_to_float(load<cl_half>(element));
    case 4:
      return load<float>(element);
    case 8:
      return load<double>(element);
    default:
      return std::nullopt;
  }
}

/// Consumes the digits of a width or a precision, or a `*` and the argument that it stands for.
/// Returns the number as text, which is empty if there is none.
std::optional<std::string> take_number(std::string_view& text, std::span<const Value>& values) {
  if (!take(text, '*')) {
    const std::string_view digits = take_any(text, "0123456789");
    return digits.size() <= max_digits ? std::optional(std::string(digits)) : std::nullopt;
  }
  if (values.empty()) return std::nullopt;
  const Value& value = values.front();
  values = values.subspan(1);
  const std::optional<std::uint64_t> bits = load_integer(value.bytes);
  if (value.type.kind != Kind::integer || !bits) return std::nullopt;
  const std::string number = std::to_string(static_cast<std::int32_t>(*bits));
  const std::size_t digits = number.size() - (number.starts_with('-') ? 1 : 0);
  return digits <= max_digits ? std::optional(number) : std::nullopt;
}

/// Consumes a conversion from the start of `text`, as far as it can be read, and from `values` the
/// arguments of its stars.
std::optional<Conversion> take_conversion(std::string_view& text, std::span<const Value>& values) {
  take(text, '%');
  Conversion conversion{.prefix = "%" + std::string(take_any(text, "-+ #0"))};
  // A negative width needs no special case: C reads it as the flag `-` followed by a width.
  const std::optional<std::string> width = take_number(text, values);
  const bool has_precision = take(text, '.');
  const std::optional<std::string> precision = has_precision ? take_number(text, values) : "";
  conversion.is_vector = take(text, 'v') && !take_any(text, "0123456789").empty();
  const std::optional<unsigned> bits = bits_of_length(take_any(text, "hlzt"));
  if (text.empty()) return std::nullopt;
  conversion.letter = text.front();
  text.remove_prefix(1);
  if (!width || !precision || !bits) return std::nullopt;
  conversion.prefix += *width;
  if (has_precision && !precision->starts_with('-')) conversion.prefix += "." + *precision;
  conversion.bits = *bits;
  return conversion;
}

/// Formats one value with C's printf.
template <class T>
std::string print(const Conversion& conversion, const char* length, T value) {
  const std::string pattern = conversion.prefix + length + conversion.letter;
  std::string text(std::max(std::snprintf(nullptr, 0, pattern.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, pattern.c_str(), value);
  return text;
}

std::string print_integer(const Conversion& conversion, std::uint64_t value, unsigned passed_bits) {
  const unsigned unstated = conversion.is_vector ? passed_bits : 32;
  const unsigned unused = 64 - std::min(conversion.bits ? conversion.bits : unstated, passed_bits);
  value <<= unused;
  if (conversion.letter == 'd' || conversion.letter == 'i') {
    return print(conversion, "ll", static_cast<long long>(value) >> unused);
  }
  return print(conversion, "ll", static_cast<unsigned long long>(value) >> unused);
}

std::optional<std::string> print_element(const Conversion& conversion, Kind kind, Bytes element) {
  auto letter_in = [&](std::string_view set) { return set.find(conversion.letter) != set.npos; };
  if (kind == Kind::floating) {
    const DefaultFloatingPoint default_modes;
    const std::optional<double> value = load_floating(element);
    if (!value || !letter_in("aAeEfFgG")) return std::nullopt;
    return print(conversion, "", *value);
  }
  const std::optional<std::uint64_t> value = load_integer(element);
  if (!value) return std::nullopt;
  if (letter_in("diouxX")) return print_integer(conversion, *value, 8 * element.size());
  if (conversion.letter == 'c') return print(conversion, "", static_cast<int>(*value & 0xFF));
  if (conversion.letter == 'p') return print(conversion, "", reinterpret_cast<void*>(*value));
  return std::nullopt;
}

std::optional<std::string> print_value(const Conversion& conversion, const Value& value) {
  const auto [kind, element_size, elements] = value.type;
  if (conversion.letter == 's' && value.text) {
    return print(conversion, "", std::string(*value.text).c_str());
  }
  if (kind == Kind::string) return std::nullopt;
  if (kind == Kind::copied_string) {
    if (!value.text) return std::nullopt;
    return print_element(conversion, kind, value.bytes.first(sizeof(PrintfCopy::address)));
  }
  std::string text;
  for (std::size_t i = 0; i < elements; ++i) {
    const std::optional<std::string> printed =
        print_element(conversion, kind, value.bytes.subspan(i * element_size, element_size));
    if (!printed) return std::nullopt;
    if (i > 0) text += ',';
    text += *printed;
  }
  return text;
}

void print_call(std::string_view format, std::span<const Value> values, std::string& text) {
  if (!values.empty() && values.front().type.kind == Kind::copied_format) {
    format = values.front().text.value_or("");
    values = values.subspan(1);
  }
  for (std::string_view rest = format; !rest.empty();) {
    if (rest.front() != '%' || rest.starts_with("%%")) {
      text += rest.front();
      rest.remove_prefix(rest.front() == '%' ? 2 : 1);
      continue;
    }
    const std::string_view start = rest;
    const std::optional<Conversion> conversion = take_conversion(rest, values);
    std::optional<std::string> printed;
    if (!values.empty()) {
      if (conversion) printed = print_value(*conversion, values.front());
      values = values.subspan(1);
    }
    text += printed ? *printed : start.substr(0, start.size() - rest.size());
  }
}

/// Removes and returns `size` bytes, and removes their padding. Returns nothing if there are fewer.
std::optional<Bytes> take_padded(Bytes& records, std::uint64_t size) {
  if (size > records.size() || align_up(size, word_size) > records.size()) return std::nullopt;
  const Bytes taken = records.first(size);
  records = records.subspan(align_up(size, word_size));
  return taken;
}

/// Consumes what follows a record's first word. Returns nothing if the record is cut off.
std::optional<std::vector<Value>> take_values(Bytes& records, const PrintfCall& call,
                                              std::span<const std::string> strings) {
  std::vector<Value> values;
  for (const PrintfArgument& type : call.arguments) {
    const auto bytes = take_padded(records, std::uint64_t{type.element_size} * type.elements);
    if (!bytes) return std::nullopt;
    values.push_back({type, *bytes});
  }
  for (auto& [type, bytes, text] : values) {
    if (type.kind == Kind::string) {
      const std::optional<std::uint64_t> index = load_integer(bytes);
      if (index && *index < strings.size()) text = strings[*index];
    } else if ((type.kind == Kind::copied_string || type.kind == Kind::copied_format) &&
               bytes.size() == sizeof(PrintfCopy)) {
      const auto [address, length] = load<PrintfCopy>(bytes);
      const std::optional<Bytes> copy = take_padded(records, length);
      if (!copy) return std::nullopt;
      text.emplace(reinterpret_cast<const char*>(copy->data()), copy->size());
      if (address == 0) text = "(null)";
    }
  }
  return values;
}

}  // namespace

std::string format_printf_records(Bytes records, std::span<const PrintfCall> calls,
                                  std::span<const std::string> strings) {
  std::string text;
  while (const std::optional<Bytes> first_word = take_padded(records, word_size)) {
    const auto number = load<std::uint64_t>(*first_word);
    if (number == 0 || number > calls.size()) break;
    const PrintfCall& call = calls[number - 1];
    const std::optional<std::vector<Value>> values = take_values(records, call, strings);
    if (!values) break;
    print_call(call.format, *values, text);
  }
  return text;
}

}  // namespace clutch
