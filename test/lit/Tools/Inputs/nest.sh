#!/usr/bin/env bash
# Prints a kernel whose branches are nested $1 deep, one on each line.
echo 'kern.kernel @k[%i](%v) {'
printf 'kern.if %%i {\n%.0s' $(seq "$1")
echo 'kern.store %i, %v[%i]'
printf '}\n%.0s' $(seq "$1")
echo '}'
echo 'kern.instance @main = @k[si64](!kern.view<?xsi64>)'
