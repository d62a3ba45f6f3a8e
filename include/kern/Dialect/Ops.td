// Every op of the dialect.
include "kern/Dialect/NumericOps.td"
include "kern/Dialect/AggregateOps.td"
include "kern/Dialect/ViewOps.td"
include "kern/Dialect/GenericOps.td"
include "kern/Dialect/ClassOps.td"
include "kern/Dialect/FunctionOps.td"
include "kern/Dialect/MemOps.td"
