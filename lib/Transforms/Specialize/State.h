#pragma once

#include "Abstract.h"

namespace kern {

/// A vector of Abstracts whose copies share the pages that neither has changed. So a branch takes time for the
/// variables that it uses, and little for the others. A reference to an element is good until the next copy, clear or
/// move.
class State {
public:
  static constexpr size_t kPage = 16;

  /// Some of the elements.
  struct Slice : llvm::indexed_accessor_range<Slice, State *, Abstract> {
    using indexed_accessor_range::indexed_accessor_range;
    static Abstract &dereference(State *state, ptrdiff_t index) { return (*state)[index]; }
  };

  /// All are Dead. Every size and place that this class is given is a multiple of kPage, but for an index.
  explicit State(size_t size = 0) : pages(size / kPage) {}

  [[nodiscard]] size_t size() const { return pages.size() * kPage; }

  [[nodiscard]] const Abstract &at(size_t index) const {
    static const Abstract dead;
    return pages[index / kPage] ? (*pages[index / kPage])[index % kPage] : dead;
  }

  Abstract &operator[](size_t index) {
    std::shared_ptr<Page> &page = pages[index / kPage];
    if (page.use_count() != 1)
      page = page ? std::make_shared<Page>(*page) : std::make_shared<Page>();
    return (*page)[index % kPage];
  }

  void clear(size_t first, size_t count) { std::fill_n(pages.data() + first / kPage, count / kPage, nullptr); }

  /// Leaves the source Dead.
  void move(size_t from, size_t to, size_t count) {
    std::move(pages.data() + from / kPage, pages.data() + (from + count) / kPage, pages.data() + to / kPage);
  }

  /// The indices, in order, at which the two are not equal.
  [[nodiscard]] llvm::SmallVector<size_t> differences(const State &other) const {
    llvm::SmallVector<size_t> indices;
    for (size_t page = 0; page < pages.size(); ++page)
      for (size_t index = page * kPage; pages[page] != other.pages[page] && index < (page + 1) * kPage; ++index)
        if (at(index) != other.at(index))
          indices.push_back(index);
    return indices;
  }

private:
  using Page = std::array<Abstract, kPage>;
  std::vector<std::shared_ptr<Page>> pages; ///< Null if all of it is Dead.
};

} // namespace kern
