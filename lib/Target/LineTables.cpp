// A kernel is one flat function here. Frames for its inlined calls would cost more compile time than all of its lines.
#include "LineTables.h"

#include "kern/Dialect/Ops.h"

#include "llvm/BinaryFormat/Dwarf.h"

using namespace mlir;
using namespace mlir::LLVM;

static FileLineColLoc findLine(Location loc) {
  if (auto call = dyn_cast<CallSiteLoc>(loc)) {
    FileLineColLoc inner = findLine(call.getCallee());
    return inner ? inner : findLine(call.getCaller());
  }
  auto place = loc->findInstanceOf<FileLineColLoc>();
  return place && place.getLine() != 0 && !place.getFilename().strref().starts_with("<kern") ? place : nullptr;
}

void kern::addLineTables(gpu::GPUModuleOp kernels, DIEmissionKind kind) {
  MLIRContext *context = kernels.getContext();
  auto fileOf = [&](FileLineColLoc place) {
    // PTX is ASCII, and its strings have no escape for a quote.
    std::string name = place.getFilename().str();
    if (kind == DIEmissionKind::DebugDirectivesOnly)
      std::ranges::replace_if(
          name, [](unsigned char letter) { return letter < ' ' || letter > '~' || letter == '"' || letter == '\\'; },
          '?');
    return DIFileAttr::get(context, name, "");
  };
  auto fresh = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  DICompileUnitAttr unit;
  for (LLVMFuncOp function : kernels.getOps<LLVMFuncOp>()) {
    FileLineColLoc start = findLine(function.getLoc());
    if (function.isExternal() || !start)
      continue;
    if (!unit)
      unit = DICompileUnitAttr::get(fresh(), llvm::dwarf::DW_LANG_C, fileOf(start), StringAttr::get(context, "kern"),
                                    /*isOptimized=*/true, kind, DINameTableKind::None);
    auto routine = DISubprogramAttr::get(
        context, fresh(), unit, fileOf(start), function.getSymNameAttr(), /*linkageName=*/nullptr, fileOf(start),
        start.getLine(), start.getLine(), DISubprogramFlags::Definition | DISubprogramFlags::Optimized,
        DISubroutineTypeAttr::get(context, llvm::dwarf::DW_CC_normal, {}), /*retainedNodes=*/{}, /*annotations=*/{});
    DenseMap<Location, LocationAttr> known;
    function.getBody().walk([&](Operation *op) {
      LocationAttr &line = known[op->getLoc()];
      if (!line) {
        FileLineColLoc place = findLine(op->getLoc());
        place = place ? place : start;
        line = place.getFilename() == start.getFilename()
                   ? LocationAttr(place)
                   : FusedLoc::get(context, {place}, DILexicalBlockFileAttr::get(context, routine, fileOf(place), 0));
      }
      op->setLoc(line);
    });
    for (Block &block : function.getBody())
      for (BlockArgument argument : block.getArguments())
        argument.setLoc(start);
    function->setLoc(FusedLoc::get(context, {start}, routine));
  }
}
