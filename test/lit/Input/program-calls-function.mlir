// The function was once deleted as if nothing called it.
// RUN: kern-run %s --device cpu --program p 2 | count 4

kern.func @twice(%n: si64) -> si64 {
  %sum = kern.add %n, %n : si64
  kern.return %sum : si64
}
kern.kernel @k[%i: si64]() {
  kern.print "{}"(%i) : si64
  kern.return
}
kern.program @p(%n: si64) {
  %count = kern.call @twice(%n) : (si64) -> si64
  kern.launch @k[%count]()
  kern.return
}
