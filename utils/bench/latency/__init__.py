"""The sides of the latency suite. Importing one makes its arrays and waits for the device, but compiles nothing.

saxpy(count)   launches y = 2 * x + y that often, on SMALL ones and zeros, and waits
wave()         defines and launches out[i] = sin(0.1f * i) on SIZE elements, and waits
define_wave()  for kern and Numba: defines it, and gives what launches it and waits
results()      gives y and out as NumPy arrays
"""

SIZE = 1000
SMALL = 16
