#include "Shadow.h"

#include <bit>

namespace kern::debug {

void Shadow::reset(size_t newBytes) {
  bytes = newBytes;
  cells.clear();
  lists.clear();
}

void Shadow::append(Cell &cell, const Access &access) {
  if (cell.since.kind == AccessKind::None) {
    cell.since = access;
  } else if (cell.since.kind == AccessKind::List) {
    lists[cell.since.thread].push_back(access);
  } else {
    lists.push_back({cell.since, access});
    cell.since = {.thread = lists.size() - 1, .kind = AccessKind::List};
  }
}

void Shadow::split(size_t multiple) {
  unsigned oldBits = std::exchange(cellBits, std::countr_zero(multiple));
  if (cells.empty())
    return cells.resize(bytes >> cellBits);
  std::vector<Cell> whole = std::exchange(cells, std::vector<Cell>(bytes >> cellBits));
  auto wholeLists = std::exchange(lists, {});
  for (size_t position = 0; position < cells.size(); ++position) {
    Cell &cell = cells[position] = whole[position >> (oldBits - cellBits)];
    if (cell.since.kind == AccessKind::List)
      lists.push_back(wholeLists[std::exchange(cell.since.thread, lists.size())]);
  }
}

} // namespace kern::debug
