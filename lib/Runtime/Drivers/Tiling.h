// How the groups of a GPU cover the index space of a launch, in as many grids as its limits make necessary.
#pragma once

#include "kern/Runtime/Driver.h"

#include <algorithm>
#include <bit>

namespace kern::runtime {

/// A size along a GPU's x, y and z, which are the last, the one before and the first of three axes.
using Size = std::array<uint64_t, 3>;

struct GridLimits {
  uint64_t threads; ///< In a group of an index kernel.
  Size group;       ///< In threads.
  Size grid;        ///< In groups.
  /// The driver compiles a kernel anew for each shape of group, so there should be few.
  bool compilesEachShape = false;
};

class Tiling {
public:
  /// Threads go to x first, for coalescing; what a narrow x leaves over goes to y, and then to z.
  Tiling(const Dispatch &dispatch, const GridLimits &limits) : rank(dispatch.kernel.rank) {
    const Kernel &kernel = dispatch.kernel;
    uint64_t threads = kernel.hasGroups ? kernel.groupSize : std::min<uint64_t>(kernel.groupSize, limits.threads);
    for (size_t axis = 0; axis < 3; ++axis) {
      extents[axis] = axis < rank ? dispatch.extents[rank - 1 - axis] : 1;
      uint64_t width = axis == 0 ? kernel.width : 1;
      uint64_t wanted = divideUp(extents[axis], width);
      if (limits.compilesEachShape && axis < rank)
        wanted = axis + 1 == rank ? threads : std::bit_ceil(std::min(wanted, threads));
      group[axis] = kernel.hasGroups ? threads : std::min({threads, wanted, limits.group[axis]});
      threads /= group[axis];
      tile[axis] = kernel.hasGroups ? 1 : group[axis] * width;
      span[axis] = tile[axis] * std::min(divideUp(extents[axis], tile[axis]), limits.grid[axis]);
    }
  }

  /// Calls `launch` with the groups along each axis of each grid, after it has put the grid's box in `box`.
  template <typename Launch>
  void forEachGrid(uint64_t *box, const Launch &launch) const {
    for (uint64_t z = 0; z < extents[2]; z += span[2])
      for (uint64_t y = 0; y < extents[1]; y += span[1])
        for (uint64_t x = 0; x < extents[0]; x += span[0])
          launch(place({x, y, z}, box));
  }

  Size group{}; ///< In threads.

private:
  static uint64_t divideUp(uint64_t value, uint64_t step) { return (value - 1) / step + 1; }

  Size place(const Size &first, uint64_t *box) const {
    Size grid = {1, 1, 1};
    for (size_t axis = 0; axis < rank; ++axis) {
      uint64_t length = std::min(span[axis], extents[axis] - first[axis]);
      grid[axis] = divideUp(length, tile[axis]);
      box[rank - 1 - axis] = first[axis];
      box[2 * rank - 1 - axis] = first[axis] + length;
    }
    return grid;
  }

  size_t rank;
  Size extents{}; ///< In indices.
  Size tile{};    ///< The indices that one group covers.
  Size span{};    ///< The indices that one grid covers.
};

} // namespace kern::runtime
