#!/usr/bin/env bash
# Prints the IR of a file, after checking that each way of writing it reads back as the same IR. They are compared in
# MLIR's generic form, so that an attribute which a custom printer drops is noticed.
set -euo pipefail
original=$(kern-opt "$1" --mlir-print-op-generic)
for form in --mlir-print-op-generic=false --mlir-print-op-generic --mlir-print-debuginfo --emit-bytecode; do
  kern-opt "$1" "$form" | kern-opt --mlir-print-op-generic | diff -uB --label "through $form" - <(echo "$original") >&2
done
kern-opt "$1"
