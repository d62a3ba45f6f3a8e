// A 5-point stencil: each inner cell gets the mean of itself and its four neighbours, and the border is left alone.
// Users write this in two ways, and both are timed.

// Launched over the whole grid.
kern.kernel @stencil[%i, %j](%grid, %out) {
  %zero = kern.literal 0
  %one = kern.literal 1
  %height = kern.extent %grid[0]
  %width = kern.extent %grid[1]
  %bottom = kern.sub %height, %one
  %right = kern.sub %width, %one
  %below_top = kern.cmp lt, %zero, %i
  %above_bottom = kern.cmp lt, %i, %bottom
  %after_left = kern.cmp lt, %zero, %j
  %before_right = kern.cmp lt, %j, %right
  %inner_row = kern.and %below_top, %above_bottom
  %inner_column = kern.and %after_left, %before_right
  %inner = kern.and %inner_row, %inner_column
  kern.if %inner {
    %mean = kern.call @mean_around(%grid, %i, %j)
    kern.store %mean, %out[%i, %j]
  }
  kern.return
}

// Launched over the inner cells alone.
kern.kernel @stencil_interior[%row, %column](%grid, %out) {
  %one = kern.literal 1
  %i = kern.add %row, %one
  %j = kern.add %column, %one
  %mean = kern.call @mean_around(%grid, %i, %j)
  kern.store %mean, %out[%i, %j]
  kern.return
}

kern.func @mean_around(%grid, %i, %j) {
  %one = kern.literal 1
  %up = kern.sub %i, %one
  %down = kern.add %i, %one
  %left = kern.sub %j, %one
  %right = kern.add %j, %one
  %centre = kern.load %grid[%i, %j]
  %north = kern.load %grid[%up, %j]
  %south = kern.load %grid[%down, %j]
  %west = kern.load %grid[%i, %left]
  %east = kern.load %grid[%i, %right]
  %two = kern.add %centre, %north
  %three = kern.add %two, %south
  %four = kern.add %three, %west
  %five = kern.add %four, %east
  %fifth = kern.literal 0.2
  %mean = kern.mul %fifth, %five
  kern.return %mean
}

!grid = !kern.view<?x?xf32>
kern.instance @stencil_f32 = @stencil[si64, si64](!grid, !grid)
kern.instance @stencil_interior_f32 = @stencil_interior[si64, si64](!grid, !grid)
