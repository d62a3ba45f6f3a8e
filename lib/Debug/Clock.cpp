#include "Clock.h"

#include <algorithm>

namespace kern::debug {

uint32_t Clock::operator[](uint64_t key) const {
  const Node *node = root.get();
  if (!node || key >> kBits * node->height >= kFanOut)
    return 0;
  while (node && node->height > 0)
    node = node->children[(key >> kBits * node->height) % kFanOut].get();
  return node ? node->times[key % kFanOut] : 0;
}

Clock::Pointer Clock::parentOf(Pointer child, unsigned position) {
  Pointer parent = new Node();
  parent->height = child->height + 1;
  parent->children[position] = std::move(child);
  return parent;
}

void Clock::raise(uint64_t key, uint32_t time) {
  if ((*this)[key] >= time)
    return;
  Pointer path = new Node();
  path->times[key % kFanOut] = time;
  for (key /= kFanOut; key != 0; key /= kFanOut)
    path = parentOf(std::move(path), key % kFanOut);
  root = merge(root, path);
}

Clock::Pointer Clock::merge(const Pointer &a, const Pointer &b) {
  if (!a || !b || a == b)
    return a ? a : b;
  if (a->height != b->height)
    return a->height < b->height ? merge(parentOf(a, 0), b) : merge(a, parentOf(b, 0));
  Node merged;
  merged.height = a->height;
  for (unsigned position = 0; position < kFanOut; ++position) {
    merged.times[position] = std::max(a->times[position], b->times[position]);
    merged.children[position] = merge(a->children[position], b->children[position]);
  }
  // Of two equal nodes every join keeps the same one, so that the next join finds them identical.
  for (Node *node : {std::min(a.get(), b.get(), std::less()), std::max(a.get(), b.get(), std::less())})
    if (node->times == merged.times && node->children == merged.children)
      return node;
  return new Node(std::move(merged));
}

} // namespace kern::debug
