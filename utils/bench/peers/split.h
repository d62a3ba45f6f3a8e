// Runs a function of ISPC on OpenMP's threads.
#pragma once

#include <algorithm>
#include <omp.h>

/// Gives each thread one run of [begin, end), of whole cache lines if the items are elements.
template <typename Function, typename... Arguments>
void split(Function function, int begin, int end, Arguments... arguments) {
#pragma omp parallel
  {
    int share = ((end - begin) / omp_get_num_threads() / 32 + 1) * 32;
    int first = begin + share * omp_get_thread_num();
    if (first < end)
      function(first, std::min(end, first + share), arguments...);
  }
}
