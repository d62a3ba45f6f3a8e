// Parses the command line. Options and ARGs may come in any order, and a negative number is an ARG.
#include "Options.h"

#include "Argument.h"

#include <algorithm>
#include <map>

namespace kern::run {
namespace {

constexpr std::array<std::string_view, 5> kValued = {"--kernel", "--program", "--device", "--extent", "--group-size"};
constexpr std::array<std::string_view, 6> kSwitches = {"--time",         "--fast-math", "--no-checks",
                                                       "--list-devices", "--help",      "-h"};

struct Words {
  std::map<std::string, std::string> flags;
  std::vector<std::string> others;
};

Words sortWords(std::span<const std::string> words) {
  Words sorted;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      sorted.others.insert(sorted.others.end(), word + 1, words.end());
      break;
    }
    if (!word->starts_with('-') || *word == "-" || isNumber(*word)) {
      sorted.others.push_back(*word);
      continue;
    }
    size_t equals = word->find('=');
    std::string name = word->substr(0, equals);
    std::string value;
    if (std::ranges::count(kValued, name) != 0) {
      if (equals != std::string::npos)
        value = word->substr(equals + 1);
      else if (word + 1 != words.end() && !word[1].starts_with("--"))
        value = *++word;
      if (value.empty())
        throw UsageFailure(name + " needs a value");
    } else if (std::ranges::count(kSwitches, name) == 0) {
      throw UsageFailure("unknown option " + quote(name));
    } else if (equals != std::string::npos) {
      throw UsageFailure(name + " takes no value");
    }
    if (!sorted.flags.emplace(name, value).second)
      throw UsageFailure(name + " is given twice");
  }
  return sorted;
}

std::vector<int64_t> parseAxes(const std::string &flag, const std::string &value) {
  try {
    std::vector<int64_t> axes = parseExtents(value);
    if (axes.size() > 3)
      throw Failure("expected 1 to 3 numbers, but found " + std::to_string(axes.size()));
    return axes;
  } catch (const Failure &failure) {
    throw UsageFailure(flag + ": " + failure.what());
  }
}

std::vector<int64_t> parseGroupShape(const std::string &value) {
  std::vector<int64_t> shape = parseAxes("--group-size", value);
  int64_t threads = 1;
  for (int64_t extent : shape)
    if (extent == 0 || __builtin_mul_overflow(threads, extent, &threads))
      throw UsageFailure("--group-size: no group can have the shape " + value);
  return shape;
}

} // namespace

Options parseOptions(std::span<const std::string> words) {
  auto [flags, others] = sortWords(words);
  Options options{.help = flags.contains("--help") || flags.contains("-h"),
                  .listDevices = flags.contains("--list-devices"),
                  .isProgram = flags.contains("--program"),
                  .time = flags.contains("--time"),
                  .fastMath = flags.contains("--fast-math"),
                  .noChecks = flags.contains("--no-checks")};
  if (options.listDevices && !options.help && words.size() > 1)
    throw UsageFailure("--list-devices takes nothing else");
  if (options.help || options.listDevices)
    return options;

  if (others.empty())
    throw UsageFailure("expected a FILE of kern IR, or an artifact");
  if (options.isProgram == flags.contains("--kernel"))
    throw UsageFailure("expected either --kernel NAME or --program NAME");
  if (options.isProgram && (flags.contains("--extent") || flags.contains("--group-size")))
    throw UsageFailure("--program takes no --extent or --group-size: a program makes its own launches");
  if (!options.isProgram && !flags.contains("--extent"))
    throw UsageFailure("--kernel needs --extent N[,N...], the size of its index space");

  options.file = others.front();
  options.arguments.assign(others.begin() + 1, others.end());
  options.entry = flags[options.isProgram ? "--program" : "--kernel"];
  options.device = flags["--device"];
  if (!options.isProgram)
    options.extents = parseAxes("--extent", flags["--extent"]);
  if (flags.contains("--group-size"))
    options.groupShape = parseGroupShape(flags["--group-size"]);
  return options;
}

std::string_view helpText() {
  return R"(usage: kern-run FILE --kernel NAME [--device D] --extent N[,N...] [--group-size N[,N...]] [--time] ARG...
       kern-run FILE --program NAME [--device D] [--time] ARG...
       kern-run --list-devices

Runs a kernel or program from FILE, which is kern IR, upstream IR or an artifact.

Each ARG is one of:
  x.npy                 an array, read from a file
  x.npy:y.npy           the same, saved as y.npy after the run
  'f32[512,512]:y.npy'  an array of zeros, saved as y.npy after the run
  3  -2.5  true         a number; a float takes the type of the values that it meets
  f32=2.5               a number of one type: bool, i8 to i64, u8 to u64, f16, f32 or f64

Options:
  --kernel NAME          the kernel or instance to launch
  --program NAME         the host-side program to run
  --extent N[,N...]      the kernel's index space: 1 to 3 axes, the slowest first
  --device D             cpu, cuda, opencl, vulkan or debug, with :N for the Nth, or debug:TARGET;
                         by default KERN_DEVICE, else a GPU if there is one
  --group-size N[,N...]  the threads in a group: exact with explicit groups, which --extent then counts; else a hint
  --fast-math            allow fusing, reordering and hardware approximations
  --no-checks            leave out bounds checks
  --time                 print the device, the compile time and the kernel time
  --list-devices         list the devices, and say why each absent one is absent
  --help                 print this text

A run that fails leaves every output file as it was.
)";
}

} // namespace kern::run
