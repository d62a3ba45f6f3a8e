// The programs that the `algorithms` suite launches from C.
!f32s = !kern.view<?xf32>
!bytes = !kern.view<?xui8>
!words = !kern.view<?xui32>
!longs = !kern.view<?xui64>
!counts = !kern.view<?xsi64>

kern.kernel @move[%i: si64](%x: !words, %y: !words) {
  %v = kern.load %x[%i] : !words
  kern.store %v, %y[%i] : !words
  kern.return
}
kern.program @copy(%x: !words, %y: !words) {
  %n = kern.extent %x[0] : !words
  kern.launch @move[%n](%x, %y) : !words, !words
  kern.return
}
kern.program @reduce(%x: !f32s, %total: !f32s) {
  kern.reduce %x into %total : !f32s, !f32s by add
  kern.return
}
kern.program @scan(%x: !words, %y: !words) {
  kern.scan inclusive %x into %y : !words, !words by add
  kern.return
}
kern.program @select(%x: !words, %kept: !words, %count: !counts) {
  kern.select %x into %kept, %count : !words, !words, !counts keep(%v: ui32) {
    %half = kern.constant 2147483648 : ui32
    %low = kern.cmp lt, %v, %half : ui32
    kern.yield %low : i1
  }
  kern.return
}
kern.program @histogram(%x: !bytes, %counts: !counts) {
  kern.histogram %x into %counts : !bytes, !counts
  kern.return
}
kern.program @sort_u32(%x: !words, %y: !words) {
  kern.sort %x into %y : !words, !words
  kern.return
}
kern.program @sort_u64(%x: !longs, %y: !longs) {
  kern.sort %x into %y : !longs, !longs
  kern.return
}
kern.program @sort_pairs(%x: !words, %values: !words, %y: !words, %moved: !words) {
  kern.sort %x, %values into %y, %moved : !words, !words, !words, !words
  kern.return
}
