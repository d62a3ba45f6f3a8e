// The dialect's types: their text, their rules and their layout in memory.
#include "kern/Dialect/Types.h"

#include "Syntax.h"
#include "kern/ABI/Launch.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kern;

#include "kern/Dialect/Enums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "kern/Dialect/Types.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "kern/Dialect/Attributes.cpp.inc"

void KernDialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "kern/Dialect/Types.cpp.inc"
      >();
  addAttributes<ConstAttr, VariantAttr>();
}

//===----------------------------------------------------------------------===//
// Questions about types
//===----------------------------------------------------------------------===//

static bool hasMachineWidth(Type type) {
  return type.isInteger(8) || type.isInteger(16) || type.isInteger(32) || type.isInteger(64);
}

bool kern::isInteger(Type type) { return hasMachineWidth(type) && !type.isSignlessInteger(); }

bool kern::isForeignInteger(Type type) { return type.isIndex() || (hasMachineWidth(type) && type.isSignlessInteger()); }

Type kern::withSign(Type type, bool isUnsigned) {
  if (!isForeignInteger(type))
    return type;
  return IntegerType::get(type.getContext(), type.isIndex() ? 64 : type.getIntOrFloatBitWidth(),
                          isUnsigned ? IntegerType::Unsigned : IntegerType::Signed);
}

bool kern::inDomain(Type type, Domain domain) {
  if (isBool(type))
    return domain == Domain::Ordered || domain == Domain::Bits;
  if (isFloat(type))
    return domain != Domain::Bits && domain != Domain::Integer;
  return isInteger(type) && domain != Domain::Float;
}

SmallVector<Type> kern::itemTypes(Type type) {
  if (auto tuple = dyn_cast<TupleType>(type))
    return to_vector(tuple.getTypes());
  if (auto record = dyn_cast<StructType>(type))
    return to_vector(record.getFieldTypes());
  if (auto array = dyn_cast<ArrayType>(type))
    return SmallVector<Type>(array.getSize(), array.getElementType());
  return {};
}

/// Aliases can make a short text stand for a huge type, so the walk has a budget.
static bool isValueTypeWithin(Type type, int64_t &budget) {
  if (isScalar(type) || isa<ViewType>(type))
    return --budget >= 0;
  SmallVector<Type> items = itemTypes(type);
  if (!isAggregate(type) || (items.empty() && --budget < 0))
    return false;
  return all_of(items, [&](Type item) { return isValueTypeWithin(item, budget); });
}

bool kern::isValueType(Type type) {
  int64_t budget = kMaxLeaves;
  return isValueTypeWithin(type, budget);
}

bool kern::isStorable(Type type) {
  if (auto record = dyn_cast<StructType>(type))
    return !record.getFieldTypes().empty() && all_of(record.getFieldTypes(), isStorable);
  return isScalar(type) || isa<ArrayType>(type);
}

int64_t kern::sizeOf(Type type) {
  if (auto array = dyn_cast<ArrayType>(type))
    return array.getSize() * sizeOf(array.getElementType());
  auto record = dyn_cast<StructType>(type);
  if (!record)
    return (type.getIntOrFloatBitWidth() + 7) / 8;
  if (!record.getOffsets().empty())
    return record.getExplicitSize();
  int64_t end = 0;
  for (Type field : record.getFieldTypes())
    end = static_cast<int64_t>(llvm::alignTo(end, alignmentOf(field))) + sizeOf(field);
  return static_cast<int64_t>(llvm::alignTo(end, alignmentOf(type)));
}

unsigned kern::alignmentOf(Type type) {
  if (auto array = dyn_cast<ArrayType>(type))
    return alignmentOf(array.getElementType());
  auto record = dyn_cast<StructType>(type);
  if (!record)
    return sizeOf(type);
  unsigned alignment = 1;
  for (Type field : record.getFieldTypes())
    alignment = std::max(alignment, alignmentOf(field));
  return llvm::MinAlign(alignment, record.getExplicitSize());
}

bool kern::holdsEveryValue(Type to, Type from) {
  unsigned toBits = to.getIntOrFloatBitWidth();
  unsigned fromBits = from.getIntOrFloatBitWidth();
  if (to == from || isBool(from))
    return true;
  if (isFloat(to) || isFloat(from))
    return isFloat(to) && toBits > fromBits;
  return toBits > fromBits && (to.isSignedInteger() || from.isUnsignedInteger());
}

std::optional<unsigned> kern::findItem(Type aggregate, Attribute key) {
  if (auto name = dyn_cast<StringAttr>(key)) {
    auto record = dyn_cast<StructType>(aggregate);
    return record ? record.findField(name) : std::nullopt;
  }
  uint64_t position = cast<IntegerAttr>(key).getValue().getLimitedValue();
  return position < itemTypes(aggregate).size() ? std::optional<unsigned>(position) : std::nullopt;
}

IntegerType kern::indexType(MLIRContext *context) { return IntegerType::get(context, 64, IntegerType::Signed); }

Type kern::indexLike(Type type) { return isAuto(type) ? type : indexType(type.getContext()); }

Type kern::boolLike(Type type) {
  Type bit = IntegerType::get(type.getContext(), 1);
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.clone(bit);
  return isAuto(type) ? type : bit;
}

Type kern::elementLike(Type view) { return isa<ViewType>(view) ? cast<ViewType>(view).getElementType() : view; }

bool kern::isWindow(Type type) {
  auto view = dyn_cast<ViewType>(type);
  return view && view.getRank() == 1 && view.getShape()[0] >= 1 && view.getShape()[0] <= kMaxWindow;
}

Type kern::elementsLike(Type window) {
  if (!isWindow(window))
    return window;
  auto view = cast<ViewType>(window);
  return TupleType::get(view.getContext(), SmallVector<Type>(view.getShape()[0], view.getElementType()));
}

Type kern::laneSetLike(Type type) {
  return isAuto(type) ? type : IntegerType::get(type.getContext(), 64, IntegerType::Unsigned);
}

Type kern::frexpLike(Type type) {
  MLIRContext *context = type.getContext();
  return isAuto(type) ? type : TupleType::get(context, {type, IntegerType::get(context, 32, IntegerType::Signed)});
}

Type kern::pairLike(Type type) { return isAuto(type) ? type : TupleType::get(type.getContext(), {type, type}); }

//===----------------------------------------------------------------------===//
// !kern.view
//===----------------------------------------------------------------------===//

LogicalResult ViewType::verify(function_ref<InFlightDiagnostic()> emitError, Type elementType, ArrayRef<int64_t> shape,
                               ArrayRef<int64_t> strides, Space space, unsigned alignment) {
  if (!isStorable(elementType) || isa<ArrayType>(elementType) || !isValueType(elementType))
    return emitError() << "the element of a view is i1, si8 to si64, ui8 to ui64, f16 to f64, or a struct of those, "
                       << "but this is " << elementType;
  if (shape.size() > kMaxViewRank)
    return emitError() << "a view has at most " << kMaxViewRank << " axes, but this has " << shape.size();
  if (!strides.empty() && strides.size() != shape.size())
    return emitError() << "the view has " << shape.size() << " axes, but " << strides.size() << " strides";
  if (!llvm::isPowerOf2_32(alignment) || alignment > alignmentOf(elementType))
    return emitError() << "the alignment must be a power of two, and at most " << alignmentOf(elementType);

  int64_t bytes = sizeOf(elementType);
  bool overflows = false;
  for (int64_t stride : strides) {
    int64_t product = 0;
    overflows |= ShapedType::isStatic(stride) && llvm::MulOverflow(stride, bytes, product);
  }
  for (int64_t extent : shape)
    overflows |= extent > 0 && llvm::MulOverflow(extent, bytes, bytes);
  if (overflows)
    return emitError() << "the view's size or strides in bytes do not fit in 64 bits";
  return success();
}

Type ViewType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type element;
  if (parser.parseLess() || parser.parseDimensionList(shape) || parser.parseType(element))
    return {};

  SmallVector<int64_t> strides;
  auto parseStride = [&]() -> ParseResult {
    strides.push_back(ShapedType::kDynamic);
    return succeeded(parser.parseOptionalQuestion()) ? success() : parser.parseInteger(strides.back());
  };
  Space space = Space::Global;
  unsigned alignment = isStorable(element) ? alignmentOf(element) : 1;
  while (succeeded(parser.parseOptionalComma())) {
    SMLoc at = parser.getCurrentLocation();
    StringRef word;
    if (parser.parseKeyword(&word))
      return {};
    if (word == "strided") {
      if (parser.parseLess() || parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseStride) ||
          parser.parseGreater())
        return {};
    } else if (word == "align") {
      if (parser.parseInteger(alignment))
        return {};
    } else if (std::optional<Space> named = symbolizeSpace(word)) {
      space = *named;
    } else {
      parser.emitError(at, "expected 'strided', 'align', 'global', 'shared', 'local' or 'constant'");
      return {};
    }
  }
  if (parser.parseGreater())
    return {};
  auto view = parser.getChecked<ViewType>(loc, parser.getContext(), element, shape, strides, space, alignment);
  return view && !strides.empty() ? strided(element, shape, strides, space, alignment) : view;
}

void ViewType::print(AsmPrinter &printer) const {
  auto printSize = [&](int64_t size) { ShapedType::isDynamic(size) ? printer << '?' : printer << size; };
  printer << '<';
  for (int64_t extent : getShape()) {
    printSize(extent);
    printer << 'x';
  }
  printer << getElementType();
  if (!isContiguous()) {
    printer << ", strided<[";
    llvm::interleaveComma(getStrides(), printer, printSize);
    printer << "]>";
  }
  if (getAlignment() != alignmentOf(getElementType()))
    printer << ", align " << getAlignment();
  if (getSpace() != Space::Global)
    printer << ", " << stringifySpace(getSpace());
  printer << '>';
}

//===----------------------------------------------------------------------===//
// !kern.struct and !kern.array
//===----------------------------------------------------------------------===//

LogicalResult StructType::verify(function_ref<InFlightDiagnostic()> emitError, StringRef name,
                                 ArrayRef<StringAttr> fieldNames, ArrayRef<Type> fieldTypes, ArrayRef<int64_t> offsets,
                                 int64_t explicitSize) {
  constexpr int64_t kMaxSize = int64_t{1} << 31;
  DenseSet<StringAttr> seen;
  int64_t budget = kMaxLeaves;
  for (auto [field, type] : zip_equal(fieldNames, fieldTypes)) {
    if (!seen.insert(field).second)
      return emitError() << "the struct has two fields named " << field;
    if (!isValueTypeWithin(type, budget))
      return budget < 0 ? emitError() << "a struct holds at most " << kMaxLeaves << " numbers"
                        : emitError() << "the field " << field << " cannot have the type " << type;
  }
  if (offsets.empty() && explicitSize == 0)
    return success();
  if (offsets.size() != fieldTypes.size() || offsets.empty() || explicitSize <= 0 || explicitSize > kMaxSize)
    return emitError() << "a struct's own layout needs an offset for every field, and a size of 1 byte to 2 GiB";
  for (auto [field, type, offset] : zip_equal(fieldNames, fieldTypes, offsets))
    if (!isStorable(type) || offset < 0 || offset > explicitSize - sizeOf(type))
      return emitError() << "the field " << field << " does not fit in the struct's " << explicitSize << " bytes";
  return success();
}

std::optional<unsigned> StructType::findField(StringRef name) const {
  const auto *found = find(getFieldNames(), name);
  return found == getFieldNames().end() ? std::nullopt : std::optional<unsigned>(found - getFieldNames().begin());
}

int64_t StructType::getOffset(unsigned field) const {
  if (!getOffsets().empty())
    return getOffsets()[field];
  uint64_t offset = 0;
  for (Type before : getFieldTypes().take_front(field))
    offset = llvm::alignTo(offset, alignmentOf(before)) + sizeOf(before);
  return static_cast<int64_t>(llvm::alignTo(offset, alignmentOf(getFieldTypes()[field])));
}

Type StructType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  std::string name;
  if (parser.parseLess() || parser.parseString(&name))
    return {};
  SmallVector<StringAttr> fields;
  SmallVector<Type> types;
  SmallVector<int64_t> offsets;
  int64_t size = 0;
  while (succeeded(parser.parseOptionalComma())) {
    std::string field;
    if (parser.parseKeywordOrString(&field))
      return {};
    if (field == "size" && parser.parseOptionalInteger(size).has_value())
      break;
    fields.push_back(parser.getBuilder().getStringAttr(field));
    if (parser.parseColonType(types.emplace_back()) ||
        (succeeded(parser.parseOptionalKeyword("at")) && parser.parseInteger(offsets.emplace_back())))
      return {};
  }
  if (parser.parseGreater())
    return {};
  return parser.getChecked<StructType>(loc, parser.getContext(), name, fields, types, offsets, size);
}

void StructType::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printString(getName());
  for (auto [position, field, type] : enumerate(getFieldNames(), getFieldTypes())) {
    printer << ", ";
    printer.printKeywordOrString(field);
    printer << ": " << type;
    if (!getOffsets().empty())
      printer << " at " << getOffsets()[position];
  }
  if (!getOffsets().empty())
    printer << ", size " << getExplicitSize();
  printer << '>';
}

LogicalResult ArrayType::verify(function_ref<InFlightDiagnostic()> emitError, int64_t size, Type elementType) {
  int64_t budget = size < 1 || size > 4096 ? -1 : kMaxLeaves / size;
  if (!isStorable(elementType) || !isValueTypeWithin(elementType, budget))
    return emitError() << "an array has 1 to 4096 items of a storable type, and at most " << kMaxLeaves << " numbers";
  return success();
}

Type ArrayType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type type;
  if (parser.parseLess() || parser.parseDimensionList(shape, /*allowDynamic=*/false) || parser.parseType(type) ||
      parser.parseGreater())
    return {};
  if (shape.empty()) {
    parser.emitError(loc, "an array needs a size, as in !kern.array<3xf32>");
    return {};
  }
  for (int64_t size : reverse(shape))
    if (type = parser.getChecked<ArrayType>(loc, parser.getContext(), size, type); !type)
      break;
  return type;
}

void ArrayType::print(AsmPrinter &printer) const { printer << '<' << getSize() << 'x' << getElementType() << '>'; }
