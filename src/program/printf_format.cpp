#include "program/printf_format.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/align.h"
#include "base/floating_point.h"

namespace clutch {
namespace {

using Bytes = std::span<const std::byte>;
using Kind = PrintfArgument::Kind;

constexpr std::size_t word_size = 8;
/// In a width or a precision. It bounds the text that one record can make.
constexpr std::size_t max_digits = 4;

/// `%[flags][width][.precision][vector][length]letter`
struct Conversion {
  /// The percent sign, flags, width and precision, which mean what they do in C.
  std::string prefix;
  bool is_vector = false;
  /// Bits that the length modifier names, or 0.
  unsigned bits = 0;
  char letter = 0;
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

/// Consumes a conversion from the start of `text`, as far as it can be read.
std::optional<Conversion> take_conversion(std::string_view& text) {
  constexpr std::string_view digits = "0123456789";
  const std::string_view start = text;
  take(text, '%');
  take_any(text, "-+ #0");
  bool is_bounded = take_any(text, digits).size() <= max_digits;
  if (take(text, '.') && take_any(text, digits).size() > max_digits) is_bounded = false;

  Conversion conversion{.prefix = std::string(start.substr(0, start.size() - text.size()))};
  conversion.is_vector = take(text, 'v') && !take_any(text, digits).empty();
  const std::optional<unsigned> bits = bits_of_length(take_any(text, "hlzt"));
  if (text.empty()) return std::nullopt;
  conversion.letter = text.front();
  text.remove_prefix(1);
  if (!is_bounded || !bits) return std::nullopt;
  conversion.bits = *bits;
  return conversion;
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

/// What C's printf makes of one value.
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

std::optional<std::string> print_element(const Conversion& conversion, Kind kind, Bytes element,
                                         std::span<const std::string> strings) {
  auto letter_in = [&](std::string_view set) { return set.find(conversion.letter) != set.npos; };
  if (kind == Kind::floating) {
    const DefaultFloatingPoint default_modes;
    const std::optional<double> value = load_floating(element);
    if (!value || !letter_in("aAeEfFgG")) return std::nullopt;
    return print(conversion, "", *value);
  }
  const std::optional<std::uint64_t> value = load_integer(element);
  if (!value) return std::nullopt;
  if (kind == Kind::string) {
    if (conversion.letter != 's' || *value >= strings.size()) return std::nullopt;
    return print(conversion, "", strings[*value].c_str());
  }
  if (letter_in("diouxX")) return print_integer(conversion, *value, 8 * element.size());
  if (conversion.letter == 'c') return print(conversion, "", static_cast<int>(*value & 0xFF));
  if (conversion.letter == 'p') return print(conversion, "", reinterpret_cast<void*>(*value));
  return std::nullopt;
}

std::optional<std::string> print_argument(const Conversion& conversion,
                                          const PrintfArgument& argument, Bytes bytes,
                                          std::span<const std::string> strings) {
  std::string text;
  for (std::size_t i = 0; i < argument.elements; ++i) {
    const Bytes element = bytes.subspan(i * argument.element_size, argument.element_size);
    const std::optional<std::string> printed =
        print_element(conversion, argument.kind, element, strings);
    if (!printed) return std::nullopt;
    if (i > 0) text += ',';
    text += *printed;
  }
  return text;
}

std::uint64_t room_for(const PrintfArgument& argument) {
  return align_up(std::uint64_t{argument.element_size} * argument.elements, word_size);
}

/// `values` holds all of the call's arguments.
void print_call(const PrintfCall& call, Bytes values, std::span<const std::string> strings,
                std::string& text) {
  auto argument = call.arguments.begin();
  for (std::string_view rest = call.format; !rest.empty();) {
    if (rest.front() != '%' || rest.starts_with("%%")) {
      text += rest.front();
      rest.remove_prefix(rest.front() == '%' ? 2 : 1);
      continue;
    }
    const std::string_view start = rest;
    const std::optional<Conversion> conversion = take_conversion(rest);
    std::optional<std::string> printed;
    if (argument != call.arguments.end()) {
      if (conversion) printed = print_argument(*conversion, *argument, values, strings);
      values = values.subspan(room_for(*argument++));
    }
    text += printed ? *printed : start.substr(0, start.size() - rest.size());
  }
}

}  // namespace

std::string format_printf_records(Bytes records, std::span<const PrintfCall> calls,
                                  std::span<const std::string> strings) {
  std::string text;
  while (records.size() >= word_size) {
    const auto number = load<std::uint64_t>(records);
    if (number == 0 || number > calls.size()) break;
    const PrintfCall& call = calls[number - 1];
    const Bytes values = records.subspan(word_size);
    records = values;
    for (const PrintfArgument& argument : call.arguments) {
      if (room_for(argument) > records.size()) return text;
      records = records.subspan(room_for(argument));
    }
    print_call(call, values, strings, text);
  }
  return text;
}

}  // namespace clutch
