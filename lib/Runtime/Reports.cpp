// Formats error records and print logs. Kernels wrote them, and one without checks can write anything.
#include "kern/Runtime/Reports.h"

#include "kern/Runtime/Error.h"
#include "kern/Runtime/Numbers.h"

#include <algorithm>

namespace kern::runtime {
namespace {

constexpr auto kTagOf = [](const std::shared_ptr<const Module> &module) { return module->tag; };

void appendMessage(std::string &text, const format::Site &site, const uint64_t *values) {
  text += site.pieces()->Get(0)->string_view();
  for (uint32_t index = 0; index < site.values()->size(); ++index) {
    text += formatNumber(values[index], static_cast<kern_scalar>(site.values()->Get(index)));
    text += site.pieces()->Get(index + 1)->string_view();
  }
}

std::string describePlace(const format::Location &place) {
  std::string text = place.file()->str();
  if (place.line() != 0)
    text += concat(":", place.line());
  if (place.line() != 0 && place.column() != 0)
    text += concat(":", place.column());
  return text;
}

} // namespace

void ModuleSet::insert(const std::shared_ptr<const Module> &module) {
  auto place = std::ranges::lower_bound(modules, module->tag, {}, kTagOf);
  if (place == modules.end() || *place != module)
    modules.insert(place, module);
}

const format::Site *ModuleSet::findSite(uint64_t id) const {
  auto index = static_cast<uint32_t>(id);
  auto place = std::ranges::lower_bound(modules, id - index, {}, kTagOf);
  return place != modules.end() && (*place)->tag == id - index ? (*place)->artifact->site(index) : nullptr;
}

std::string describeFailure(const ErrorRecord &record, const ModuleSet &modules) {
  const format::Site *site = modules.findSite(record.site);
  if (!site || site->values()->size() > kMaxErrorValues)
    return "a kernel failed, but its error record names no place that can fail";
  return describeSite(*site, "kernel", record.values);
}

std::string describeSite(const format::Site &site, const char *routine, const uint64_t *values) {
  DefaultFloatMode mode;
  const auto &trace = *site.trace();
  std::string text = trace.size() == 0 ? "" : describePlace(*trace.Get(0)) + ": ";
  text += concat("in ", routine, " '", site.kernel()->string_view(), "': ");
  appendMessage(text, site, values);
  for (uint32_t depth = 1; depth < trace.size(); ++depth)
    text += "\n  called from " + describePlace(*trace.Get(depth));
  return text;
}

std::string drainLog(PrintLog &log, const ModuleSet &modules) {
  DefaultFloatMode mode;
  std::string text;
  size_t used = 0;
  while (used < kLogCapacity && log.words[used] != 0) {
    const format::Site *site = modules.findSite(log.words[used++]);
    if (!site || site->values()->size() > kLogCapacity - used) {
      text += "kern: later lines were lost, because the print log was overwritten\n";
      used = kLogCapacity;
      break;
    }
    appendMessage(text, *site, log.words + used);
    text += '\n';
    used += site->values()->size();
  }
  if (log.overflowed != 0)
    text += "kern: later lines were lost, because the print log was full; print less between waits\n";
  std::fill_n(log.words, used, 0);
  log.overflowed = 0;
  return text;
}

} // namespace kern::runtime
