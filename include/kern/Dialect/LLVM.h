// The range helpers of LLVM that the compiler uses without qualification.
#pragma once

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace kern {
// NOLINTBEGIN(misc-unused-using-decls)
using llvm::all_of;
using llvm::any_of;
using llvm::append_range;
using llvm::drop_begin;
using llvm::enumerate;
using llvm::equal;
using llvm::fill;
using llvm::filter_to_vector;
using llvm::is_contained;
using llvm::make_early_inc_range;
using llvm::make_filter_range;
using llvm::make_pointer_range;
using llvm::map_to_vector;
using llvm::none_of;
using llvm::reverse;
using llvm::to_vector;
using llvm::zip;
using llvm::zip_equal;
// NOLINTEND(misc-unused-using-decls)
} // namespace kern
