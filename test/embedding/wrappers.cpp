// Uses each of the C++ wrappers, and prints what test_package.py expects.
#include <kern-c/compiler.hpp>

#include <array>
#include <iostream>

namespace api = kern::api;

template <typename Work>
static void showStatus(const char *label, Work work) {
  try {
    work();
  } catch (const api::Error &error) {
    std::cout << label << ": " << error.status() << '\n';
  }
}

int main() {
  api::Device device("cpu");
  api::Stream stream(device);
  api::Module module =
      api::compile(device, R"(
    kern.kernel @ramp[%i](%out, %step) {
      %value = kern.mul %i, %step
      kern.store %value, %out[%i]
      kern.return
    })",
                   "ramp", {{"kernel", "ramp"}, {"argument", "!kern.view<?xui16>"}, {"argument", "ui8"}});
  api::Array<uint16_t> first(device, {4});
  api::Array<uint16_t> out = std::move(first);
  api::Event start(stream);
  module.launch(stream, "ramp", {4}, {out, 3});
  api::Event end(stream);
  end.holdBack(stream);
  std::array<uint16_t, 4> host = {};
  out.copyTo(stream, host.data());
  if (end.secondsSince(start) >= 0)
    std::cout << host[0] << ' ' << host[1] << ' ' << host[2] << ' ' << host[3] << '\n';

  showStatus("read-only", [&] { module.launch(stream, "ramp", {4}, {std::as_const(out), 3}); });
  showStatus("no entry", [&] { module.launch(stream, "absent", {4}, {}); });
  showStatus("too large", [&] { return api::Array<double>(device, {INT64_MAX, 2}); });
  showStatus("no device", [] { return api::Device("abacus"); });
  try {
    api::compile(device, "kern.func @f() { %x = kern.call @g() loc(\"mine.lang\":7:2)\n}", "f");
  } catch (const api::CompileError &error) {
    const kern_place &place = error.compilation().diagnostics().at(0)->place;
    std::cout << place.file << ':' << place.line << ':' << place.column << '\n';
  }
}
