// Usage: tiny FILE [DEVICE]
//
// A whole front end for a language of arrays. It has no type checker and no code generator: it writes generic kern IR
// with its own source locations, and kern does the rest. A program has one statement on each line:
//
//   def NAME(a, b) = EXPRESSION      a generic function
//   TYPE NAME = [1, 2, 3]            an array; TYPE is int or float
//   TYPE NAME = EXPRESSION           element by element, over the arrays that it names
//   TYPE NAME = scan FUNCTION ARRAY  the running results of an associative function
//   print NAME
#include <kern-c/compiler.hpp>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <iostream>
#include <map>
#include <regex>
#include <variant>

namespace api = kern::api;

namespace {

/// The language's intrinsics. `gap` has a definition for every type and target, and a rule that gives CUDA's integers
/// one instruction.
constexpr const char *kIntrinsics = R"(
kern.func @min(%a, %b) {
  %least = kern.min %a, %b
  kern.return %least
}
kern.func @max(%a, %b) {
  %most = kern.max %a, %b
  kern.return %most
}
kern.func @gap(%a, %b) {
  %most = kern.max %a, %b
  %least = kern.min %a, %b
  %gap = kern.sub %most, %least
  kern.return %gap
}
kern.func @gap.ptx(%a: si32, %b: si32) -> si32 {
  %gap = kern.asm "sad.s32 $0, $1, $2, 0;", "=r,r,r"(%a, %b) : (si32, si32) -> si32
  kern.return %gap : si32
}
kern.remap @gap(si32, si32) to @gap.ptx on "cuda"
)";

/// A fault in the program, at a line and column of it.
struct Mistake : std::runtime_error {
  Mistake(unsigned line, size_t column, const std::string &message)
      : std::runtime_error(std::to_string(line) + ":" + std::to_string(column) + ": " + message) {}
};

struct Token {
  std::string text; ///< Empty at the end of the line.
  unsigned line = 0;
  size_t column = 0;

  [[nodiscard]] bool isName() const { return std::isalpha(static_cast<unsigned char>(text[0])) != 0; }
  [[nodiscard]] bool isNumber() const { return std::isdigit(static_cast<unsigned char>(text[0])) != 0; }
  [[noreturn]] void refuse(const std::string &message) const { throw Mistake(line, column, message); }

  /// kern's messages, at compile time and at run time, give this place back.
  [[nodiscard]] std::string location() const {
    return " loc(\"program\":" + std::to_string(line) + ":" + std::to_string(column) + ")\n";
  }
};

/// The tokens of one line.
class Tokens {
public:
  Tokens(const std::string &text, unsigned line) {
    static const std::regex pattern(R"([A-Za-z]\w*|\d+(\.\d+)?|\S)");
    std::string code = text.substr(0, text.find('#'));
    for (std::sregex_iterator match(code.begin(), code.end(), pattern), end; match != end; ++match)
      tokens.push_back({match->str(), line, static_cast<size_t>(match->position()) + 1});
    tokens.push_back({"", line, code.size() + 1});
  }

  [[nodiscard]] const Token &peek() const { return tokens[position]; }
  const Token &next() { return peek().text.empty() ? peek() : tokens[position++]; }

  bool skip(const std::string &text) {
    if (peek().text != text)
      return false;
    next();
    return true;
  }

  void expect(const std::string &text) {
    if (!skip(text))
      peek().refuse(text.empty() ? "expected the end of the line" : "expected " + text);
  }

  const Token &name() {
    if (!peek().isName())
      peek().refuse("expected a name");
    return next();
  }

  /// Calls `item` for each one before `closer`, with commas between them.
  template <typename Item>
  void list(const std::string &closer, Item item) {
    for (bool isFirst = true; !skip(closer); isFirst = false) {
      if (!isFirst)
        expect(",");
      item();
    }
  }

private:
  std::vector<Token> tokens;
  size_t position = 0;
};

/// Translates an expression to ops. The value of a name is `%v.NAME`, which the code around it must define.
class Expression {
public:
  explicit Expression(Tokens &tokens) : tokens(tokens) { result = sum(); }

  std::string ops;
  std::string result;
  /// The first use of each name.
  std::map<std::string, Token> names;

private:
  std::string emit(const std::string &op, const Token &place) {
    std::string value = "%" + std::to_string(count++);
    ops += value + " = " + op + place.location();
    return value;
  }

  std::string chain(const std::map<std::string, std::string> &operators, std::string (Expression::*operand)()) {
    std::string left = (this->*operand)();
    while (operators.contains(tokens.peek().text)) {
      const Token &sign = tokens.next();
      std::string op = operators.at(sign.text) + " " + left;
      left = emit(op.append(", ").append((this->*operand)()), sign);
    }
    return left;
  }

  std::string sum() { return chain({{"+", "kern.add"}, {"-", "kern.sub"}}, &Expression::product); }
  std::string product() { return chain({{"*", "kern.mul"}, {"/", "kern.div"}, {"&", "kern.and"}}, &Expression::atom); }

  std::string atom() {
    const Token &token = tokens.next();
    if (token.isNumber())
      return emit("kern.literal " + token.text, token);
    if (token.text == "-")
      return emit("kern.neg " + atom(), token);
    if (token.text == "(") {
      std::string inner = sum();
      tokens.expect(")");
      return inner;
    }
    if (!token.isName())
      token.refuse("expected a value");
    if (!tokens.skip("(")) {
      names.emplace(token.text, token);
      return "%v." + token.text;
    }
    std::string arguments;
    tokens.list(")", [&] { arguments += (arguments.empty() ? "" : ", ") + sum(); });
    return emit("kern.call @" + token.text + "(" + arguments + ")", token);
  }

  Tokens &tokens;
  unsigned count = 0;
};

using Array = std::variant<api::Array<int32_t>, api::Array<float>>;

kern_view viewOf(Array &array) {
  return std::visit([](auto &typed) { return typed.view(); }, array);
}

class Interpreter {
public:
  explicit Interpreter(api::Device device) : device(device), stream(device) {}

  void run(Tokens tokens) {
    if (tokens.skip(""))
      return;
    if (tokens.skip("def"))
      define(tokens);
    else if (tokens.skip("print"))
      std::visit([&](const auto &array) { print(array); }, find(tokens.name()));
    else if (tokens.skip("int"))
      assign<int32_t>(tokens);
    else if (tokens.skip("float"))
      assign<float>(tokens);
    else
      tokens.peek().refuse("expected def, print, int or float");
    tokens.expect("");
  }

private:
  Array &find(const Token &name) {
    if (!arrays.contains(name.text))
      name.refuse("there is no array " + name.text);
    return arrays.at(name.text);
  }

  void define(Tokens &tokens) {
    const Token &name = tokens.name();
    std::vector<std::string> known;
    std::string parameters;
    tokens.expect("(");
    tokens.list(")", [&] {
      known.push_back(tokens.name().text);
      parameters += (parameters.empty() ? "%v." : ", %v.") + known.back();
    });
    tokens.expect("=");
    Expression body(tokens);
    for (const auto &[text, use] : body.names)
      if (std::ranges::count(known, text) != 1)
        use.refuse("expected one parameter called " + text);
    functions += "kern.func @" + name.text + "(" + parameters + ") {\n" + body.ops + "kern.return " + body.result +
                 name.location() + "}" + name.location();
  }

  template <typename T>
  void assign(Tokens &tokens) {
    const Token &name = tokens.name();
    tokens.expect("=");
    Array value = tokens.skip("[")      ? literal<T>(tokens)
                  : tokens.skip("scan") ? scan<T>(tokens)
                                        : elementwise<T>(tokens);
    arrays.insert_or_assign(name.text, std::move(value));
  }

  template <typename T>
  Array literal(Tokens &tokens) {
    std::vector<T> items;
    tokens.list("]", [&] {
      std::string text = tokens.skip("-") ? "-" : "";
      const Token &number = tokens.next();
      text += number.text;
      auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), items.emplace_back());
      if (error != std::errc() || *end != '\0')
        number.refuse("expected a number of the array's type");
    });
    api::Array<T> array(device, {std::ssize(items)});
    array.copyFrom(stream, items.data());
    return array;
  }

  /// One generic kernel, which kern specializes for the types of the arrays.
  template <typename T>
  Array elementwise(Tokens &tokens) {
    const Token &start = tokens.peek();
    Expression body(tokens);
    if (body.names.empty())
      start.refuse("the expression names no array");
    std::vector<kern_view> views;
    std::string parameters;
    std::string loads;
    for (const auto &[text, use] : body.names) {
      views.push_back(viewOf(find(use)));
      if (*views.back().extents != *views.front().extents)
        use.refuse("the arrays differ in length");
      parameters += "%a." + text + ", ";
      loads.append("%v." + text).append(" = kern.load %a." + text).append("[%i]" + use.location());
    }
    int64_t length = *views.front().extents;
    api::Array<T> out(device, {length});
    views.push_back(out.view());
    std::string source = "kern.kernel @this.line[%i](" + parameters + "%out) {\n" + loads + body.ops + "kern.store " +
                         body.result + ", %out[%i]" + start.location() + "kern.return\n}" + start.location();
    compile(source, "kernel", views).launch(stream, "this.line", {length}, {views.begin(), views.end()});
    return out;
  }

  /// A generic program. kern picks the algorithm for the device, and inlines the operator.
  template <typename T>
  Array scan(Tokens &tokens) {
    const Token &function = tokens.name();
    kern_view in = viewOf(find(tokens.name()));
    api::Array<T> out(device, {*in.extents});
    std::string source = "kern.program @this.line(%in, %out) {\n%op = kern.closure @" + function.text + "()" +
                         function.location() + "kern.scan inclusive %in into %out combine %op" + function.location() +
                         "kern.return\n}" + function.location();
    compile(source, "program", {in, out.view()}).launch(stream, "this.line", {}, {in, out});
    return out;
  }

  api::Module compile(const std::string &source, const std::string &kind, const std::vector<kern_view> &views) {
    api::Options options = {{"library", kIntrinsics}, {kind, "this.line"}};
    for (const kern_view &view : views)
      options.emplace_back("argument", view.scalar == KERN_F32 ? "!kern.view<?xf32>" : "!kern.view<?xsi32>");
    return api::compile(device, functions + source, "<tiny>", options);
  }

  template <typename T>
  void print(const api::Array<T> &array) {
    std::vector<T> items(array.size());
    array.copyTo(stream, items.data());
    for (size_t i = 0; i < items.size(); ++i)
      std::cout << (i == 0 ? "" : " ") << items[i];
    std::cout << '\n';
  }

  api::Device device;
  api::Stream stream;
  std::string functions;
  std::map<std::string, Array> arrays;
};

/// kern's diagnostics are data, so the language shows them in its own style.
void report(const std::string &file, const api::Compilation &compilation) {
  for (const kern_diagnostic *diagnostic : compilation.diagnostics()) {
    auto place = [&](const kern_place &where) -> std::ostream & {
      return std::cerr << (where.file == std::string("program") ? file : where.file) << ':' << where.line << ':'
                       << where.column << ": ";
    };
    place(diagnostic->place) << diagnostic->message << '\n';
    for (size_t depth = diagnostic->frame_count; depth-- > 1;) {
      const kern_frame &frame = *diagnostic->frames[depth];
      place(diagnostic->frames[depth - 1]->place) << "in the call of " << frame.function << " with";
      for (size_t i = 0; i < frame.parameter_count; ++i)
        std::cerr << ' ' << frame.parameter_types[i];
      std::cerr << '\n';
    }
  }
}

} // namespace

int main(int argc, char **argv) {
  std::ifstream file(argc > 1 ? argv[1] : "");
  if (!file) {
    std::cerr << "usage: tiny FILE [DEVICE], with a file that can be read\n";
    return 2;
  }
  try {
    Interpreter interpreter{api::Device(argc > 2 ? argv[2] : "")};
    std::string text;
    for (unsigned line = 1; std::getline(file, text); ++line)
      interpreter.run(Tokens(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0), line));
    return 0;
  } catch (const api::CompileError &error) {
    report(argv[1], error.compilation());
  } catch (const Mistake &error) {
    std::cerr << argv[1] << ':' << error.what() << '\n';
  } catch (const std::exception &error) {
    std::cerr << "tiny: " << error.what() << '\n';
  }
  return 1;
}
