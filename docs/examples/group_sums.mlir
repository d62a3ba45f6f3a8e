// Each group adds up its part of x, which has an element for each thread.
//
//   kern-run group_sums.mlir --kernel group_sums --extent 4 --group-size 256 'f32[4]:sums.npy' x.npy
kern.kernel @group_sums(%out, %x) {
  %i = kern.global_id
  %value = kern.load %x[%i]
  %total = kern.group.reduce %value by add
  %group = kern.group_id
  %thread = kern.thread_id
  %zero = kern.literal 0
  %is_first = kern.cmp eq, %thread, %zero
  kern.if %is_first {
    kern.store %total, %out[%group]
  }
  kern.return
}
kern.instance @group_sums_f32 = @group_sums[si64](!kern.view<?xf32>, !kern.view<?xf32>)
    attributes {group_shape = array<i64: 256>}
