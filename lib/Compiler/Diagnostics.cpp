#include "kern/Compiler/Diagnostics.h"

#include "kern/Transforms/CallChain.h"

using namespace mlir;

namespace kern {

/// The places that inlining has nested in `loc`, outermost first.
static void appendPlaces(Location loc, std::vector<Finding::Place> &places) {
  if (auto call = dyn_cast<CallSiteLoc>(loc)) {
    appendPlaces(call.getCaller(), places);
    appendPlaces(call.getCallee(), places);
  } else if (auto place = loc->findInstanceOf<FileLineColLoc>()) {
    places.push_back({place.getFilename().str(), place.getLine(), place.getColumn()});
  }
}

static Finding::Place innermostPlace(Location loc) {
  std::vector<Finding::Place> places;
  appendPlaces(loc, places);
  return places.empty() ? Finding::Place() : places.back();
}

void appendFindings(Diagnostic &diagnostic, std::vector<Finding> &findings) {
  Finding finding = {diagnostic.getSeverity(), diagnostic.str(), innermostPlace(diagnostic.getLocation())};
  CallChain chain = attachedCallChain(diagnostic);
  for (const CallFrame &frame : chain)
    finding.frames.push_back(
        {frame.function, innermostPlace(frame.place), frame.parameterNames, frame.parameterTypes, frame.omitted});
  std::vector<Finding::Place> places;
  if (chain.empty() && isa<CallSiteLoc>(diagnostic.getLocation()))
    appendPlaces(diagnostic.getLocation(), places);
  for (const Finding::Place &place : places)
    finding.frames.push_back({.place = place});
  findings.push_back(std::move(finding));
  for (Diagnostic &note : drop_begin(diagnostic.getNotes(), chain.size()))
    appendFindings(note, findings);
}

} // namespace kern
