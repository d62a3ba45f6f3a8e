// The Mandelbrot set. Each pixel stands for the point c = (left + column * pitch) + (top - row * pitch) i, and gets the
// number of steps of z = z^2 + c, from z = 0, that it takes to leave the circle of radius 2, or `limit`.
//
//   kern-run mandelbrot.mlir --kernel mandelbrot --extent 1024,1536 \
//     f32=-2 f32=1 f32=0.001953125 si32=256 'si32[1024,1536]:counts.npy'
//
// The arithmetic has the type of `pitch`, so f64 arguments zoom deeper. The count has the type of `limit`.

kern.kernel @mandelbrot[%row, %column](%left, %top, %pitch, %limit, %counts) {
  %across = kern.mul %column, %pitch
  %down = kern.mul %row, %pitch
  %re = kern.add %left, %across
  %im = kern.sub %top, %down
  %count = kern.call @escape_time(%re, %im, %limit)
  kern.store %count, %counts[%row, %column]
  kern.return
}

// Neighbours leave this loop at different times. On the CPU they still run side by side, as the lanes of a vector.
kern.func @escape_time(%re, %im, %limit) {
  %zero = kern.literal 0
  %one = kern.literal 1
  %four = kern.literal 4

  // Types are values too, which lets the variables start with the types of the arguments.
  %real = kern.typeof %re
  %whole = kern.typeof %limit
  %origin = kern.cast %zero to %real
  %first = kern.cast %zero to %whole
  %x = kern.var "x" = %origin
  %y = kern.var "y" = %origin
  %steps = kern.var "steps" = %first

  kern.while {
    %taken = kern.read %steps
    %more = kern.cmp lt, %taken, %limit
    kern.condition %more
  } do {
    %x0 = kern.read %x
    %y0 = kern.read %y
    %xx = kern.mul %x0, %x0
    %yy = kern.mul %y0, %y0
    %norm = kern.add %xx, %yy
    %escaped = kern.cmp gt, %norm, %four
    kern.if %escaped {
      kern.break
    }

    %difference = kern.sub %xx, %yy
    %x1 = kern.add %difference, %re
    %twice = kern.add %x0, %x0
    %product = kern.mul %twice, %y0
    %y1 = kern.add %product, %im
    kern.assign %x1 to %x
    kern.assign %y1 to %y

    %taken = kern.read %steps
    %next = kern.add %taken, %one
    kern.assign %next to %steps
  }
  %count = kern.read %steps
  kern.return %count
}

kern.instance @mandelbrot_f32 = @mandelbrot[si64, si64](f32, f32, f32, si32, !kern.view<?x?xsi32>)
